//go:build cgo

// Command libmercer is the C library that the Python package loads: go build -buildmode=c-shared.
//
// A call runs on its own goroutine, so that Python can wait in short spells and notice Ctrl-C.
// The handle of a finished call stands for the model that it made, until it is freed.
package main

// #include <stdint.h>
import "C"

import (
	"context"
	"runtime/cgo"
	"time"
	"unsafe"

	"github.com/mercer/mercer/internal/slab"
	"github.com/mercer/mercer/python/internal/bridge"
)

// ballast is small beside what Python's own libraries take.
const ballast = 16 << 20

func init() { slab.KeepBallast(ballast) }

type call struct {
	cancel context.CancelFunc
	done   chan struct{}
	reply  bridge.Reply
}

func callOf(handle C.uintptr_t) *call { return cgo.Handle(handle).Value().(*call) }

// MercerStart begins a request on a model, or on none for 0. Its buffers must last until MercerFree.
//
//export MercerStart
func MercerStart(on C.uintptr_t, places *unsafe.Pointer, sizes *C.int64_t, count C.int64_t) C.uintptr_t {
	var model *bridge.Model
	if on != 0 {
		model = callOf(on).reply.Model
	}
	buffers := make([][]byte, count)
	for i, size := range unsafe.Slice(sizes, count) {
		buffers[i] = unsafe.Slice((*byte)(unsafe.Slice(places, count)[i]), size)
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &call{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.reply = bridge.Answer(ctx, model, buffers)
	}()
	return C.uintptr_t(cgo.NewHandle(c))
}

// MercerWait returns the number of buffers in the reply, or 0 if there is none within 50 ms.
//
//export MercerWait
func MercerWait(handle C.uintptr_t) C.int64_t {
	c := callOf(handle)
	select {
	case <-c.done:
		return C.int64_t(len(c.reply.Buffers))
	case <-time.After(50 * time.Millisecond):
		return 0
	}
}

// MercerRead returns the size of a buffer of the reply, and copies it to dst unless that is null.
//
//export MercerRead
func MercerRead(handle C.uintptr_t, index C.int64_t, dst unsafe.Pointer) C.int64_t {
	buffer := callOf(handle).reply.Buffers[index]
	if dst != nil {
		copy(unsafe.Slice((*byte)(dst), len(buffer)), buffer)
	}
	return C.int64_t(len(buffer))
}

// MercerFree stops a call, waits until it no longer reads its buffers, and forgets it.
//
//export MercerFree
func MercerFree(handle C.uintptr_t) {
	c := callOf(handle)
	c.cancel()
	<-c.done
	cgo.Handle(handle).Delete()
}

// MercerRow is [bridge.Model.PredictRow], with 1 for true.
//
//export MercerRow
func MercerRow(handle C.uintptr_t, values *float64, targets C.int64_t, inputs *float64, columns C.int64_t) C.int64_t {
	if callOf(handle).reply.Model.PredictRow(unsafe.Slice(values, targets), unsafe.Slice(inputs, columns)) {
		return 1
	}
	return 0
}

func main() {}
