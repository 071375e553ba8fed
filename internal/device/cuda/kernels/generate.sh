#!/bin/sh
# Writes kernels.ptx, with a first line that says which source it came from. It needs nvcc 12.4: a later
# one writes PTX that older drivers refuse.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C
ptx=$(nvcc -ptx -std=c++17 -arch=compute_75 -o /dev/stdout kernels.cu)
printf '// source %s\n%s\n' "$(cat ./*.cu ./*.cuh | sha256sum | cut -d ' ' -f 1)" "$ptx" >kernels.ptx
