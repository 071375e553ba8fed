package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAFitBeyondTheAddressLimitIsRefused(t *testing.T) {
	t.Parallel()
	const fit = "mercer fit - --target y --solver exact --lambda 0.001 --lengthscale 1 --no-validate -o m.mercer"
	command := exec.Command("sh", "-c", "export GOMAXPROCS=2; ulimit -v 3500000 && mercer simulate --process iid --rows 40000 | "+fit)
	command.Dir = t.TempDir()
	said, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != exitFailed || !strings.Contains(string(said), "--max-memory") {
		t.Errorf("it ended with %v: %.300s", err, said)
	}
}
