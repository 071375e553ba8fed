// Command serve measures mercer serve on the loopback address, with 100 models of a simulated plant: its rate beside
// that of peer.py, and that kills and a full disk lose nothing. From the repository's root:
//
//	go run ./bench/serve ./mercer rate PYTHON   # a Python with fastapi, uvicorn and scikit-learn
//	go run ./bench/serve ./mercer kills
package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	models                = 100
	fittedRows, laterRows = 3000, 20_000
	labelEvery            = 20
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// A bench is a folder with the models, and the rows that follow their log.
type bench struct {
	mercer, folder string
	rows, labels   []string // as JSON; "" where a row has no label
}

func newBench(mercer string) *bench {
	b := &bench{mercer: mercer, folder: must(os.MkdirTemp("", "mercer-bench"))}
	total := fittedRows + laterRows
	text := must(exec.Command(mercer, "simulate", "--rows", strconv.Itoa(total), "--labels", strconv.Itoa(total/labelEvery)).Output())
	lines := bytes.SplitAfter(text, []byte("\n"))
	must(0, os.WriteFile(b.path("log.csv"), bytes.Join(lines[:fittedRows+1], nil), 0o600))
	must(exec.Command(mercer, "fit", b.path("log.csv"), "--target", "purity", "-o", b.path("m0.mercer")).Output())
	for k := 1; k < models; k++ {
		must(0, os.Link(b.path("m0.mercer"), b.path(fmt.Sprintf("m%d.mercer", k))))
	}
	records := must(csv.NewReader(bytes.NewReader(text)).ReadAll())
	for _, record := range records[fittedRows+1:] {
		row, label := fmt.Sprintf(`[{"time":%q`, record[0]), ""
		for j, name := range records[0] {
			if name == "purity" && record[j] != "" {
				label = fmt.Sprintf(`[{"time":%q,"purity":%s}]`, record[0], record[j])
			} else if name != "purity" && j > 0 {
				row += fmt.Sprintf(",%q:%s", name, record[j])
			}
		}
		b.rows, b.labels = append(b.rows, row+"}]"), append(b.labels, label)
	}
	return b
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

// A server is a process of ours that listens.
type server struct {
	*exec.Cmd
	address string
}

// start runs a command whose last word is to end in the port, and waits until it answers.
func start(words ...string) server {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	free.Close()
	words[len(words)-1] += strings.TrimPrefix(address, "127.0.0.1:")
	s := server{exec.Command(words[0], words[1:]...), address}
	must(0, s.Start())
	for range 6000 {
		if c, err := s.dial(); err == nil {
			c.Close()
			return s
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.kill()
	panic("the server did not start")
}

func (b *bench) serving(store string, count int) []string {
	words := []string{b.mercer, "serve"}
	for k := range count {
		words = append(words, b.path(fmt.Sprintf("m%d.mercer", k)))
	}
	return append(words, "--store", b.path(store), "--listen", "127.0.0.1:")
}

// kill returns the processor time that the server has taken.
func (s server) kill() time.Duration {
	_ = s.Process.Kill()
	_ = s.Wait()
	return s.ProcessState.UserTime() + s.ProcessState.SystemTime()
}

// A client has one connection, and costs little beside the servers.
type client struct {
	net.Conn
	answers *bufio.Reader
}

func (s server) dial() (client, error) {
	conn, err := net.Dial("tcp", s.address)
	return client{conn, bufio.NewReader(conn)}, err
}

// ask returns the status 0 if there is no answer.
func (c client) ask(method string, model int, path, body string) (int, []byte) {
	fmt.Fprintf(c, "%s /v1/models/m%d%s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", method, model, path, len(body), body)
	answer, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return 0, nil
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if err != nil {
		return 0, nil
	}
	return answer.StatusCode, text
}

func sideBySide(s server, count int, work func(model int, c client)) {
	var all sync.WaitGroup
	for k := range count {
		all.Go(func() {
			if c, err := s.dial(); err == nil {
				defer c.Close()
				work(k, c)
			}
		})
	}
	all.Wait()
}

// rate has a client for each model send single rows, each after the last is answered. The time to start is taken off the processor's.
func (b *bench) rate(name string, command func() []string) {
	const duration = 10 * time.Second
	starting := start(command()...).kill()
	s, waits, began := start(command()...), make([][]time.Duration, models), time.Now()
	sideBySide(s, models, func(k int, c client) {
		for i := 0; i < laterRows && time.Since(began) < duration; i++ {
			sent := time.Now()
			if status, answer := c.ask("POST", k, "/rows", b.rows[i]); status != http.StatusOK {
				log.Printf("%s gave %d: %s", name, status, answer)
				return
			}
			waits[k] = append(waits[k], time.Since(sent))
		}
	})
	took, all := time.Since(began), slices.Sorted(slices.Values(slices.Concat(waits...)))
	fmt.Printf("%s: %.0f requests a second; median %v, 99th percentile %v; %v of processor time each\n",
		name, float64(len(all))/took.Seconds(), all[len(all)/2], all[len(all)*99/100], (s.kill()-starting)/time.Duration(len(all)))
}

// A progress is what one model has acknowledged.
type progress struct {
	answers   []string // to its rows
	owesLabel bool     // that of the last row
}

// load sends each model its next rows and labels, until the server fails or the model has had so many rows. It first
// checks that the model has every row that it has acknowledged.
func (b *bench) load(s server, done []progress, upTo int) (refusals int) {
	var counting sync.Mutex
	sideBySide(s, len(done), func(k int, c client) {
		p := &done[k]
		status, answer := c.ask("GET", k, "", "")
		var summary struct{ Rows int }
		if status == http.StatusOK && (json.Unmarshal(answer, &summary) != nil || summary.Rows < fittedRows+len(p.answers)) {
			log.Printf("LOST: model %d has %d rows of %d", k, summary.Rows-fittedRows, len(p.answers))
		}
		for status == http.StatusOK && len(p.answers) < upTo {
			if p.owesLabel {
				status, _ = c.ask("POST", k, "/labels", b.labels[len(p.answers)-1])
				p.owesLabel = status != http.StatusOK
			} else if status, answer = c.ask("POST", k, "/rows", b.rows[len(p.answers)]); status == http.StatusOK {
				p.owesLabel = b.labels[len(p.answers)] != ""
				p.answers = append(p.answers, string(answer))
			}
		}
		counting.Lock()
		defer counting.Unlock()
		if status == http.StatusInsufficientStorage {
			refusals++
		}
	})
	return refusals
}

// kills compares every answer with that of a server which is left in peace. A limit on the size of files stands in for a full disk.
func (b *bench) kills() {
	const kills, count = 100, 8
	done := make([]progress, count)
	start(b.serving("store", count)...).kill()
	s := start(append([]string{"sh", "-c", `ulimit -f 128 && exec "$@"`, "sh"}, b.serving("store", count)...)...)
	fmt.Printf("a full disk refused %d of %d models\n", b.load(s, done, laterRows), count)
	s.kill()
	for range kills {
		s := start(b.serving("store", count)...)
		killed := make(chan time.Duration)
		time.AfterFunc(rand.N(300*time.Millisecond), func() { killed <- s.kill() })
		b.load(s, done, laterRows)
		<-killed
	}
	most := len(slices.MaxFunc(done, func(a, b progress) int { return len(a.answers) - len(b.answers) }).answers) + labelEvery
	calm := make([]progress, 1)
	for store, models := range map[string][]progress{"store": done, "calm": calm} {
		s := start(b.serving(store, len(models))...)
		b.load(s, models, most)
		s.kill()
	}
	differing := len(slices.DeleteFunc(done, func(p progress) bool { return slices.Equal(p.answers, calm[0].answers) }))
	fmt.Printf("%d kills; %d models took %d rows each, of %d; %d gave any answer that differs\n", kills, count, len(calm[0].answers), most, differing)
}

func main() {
	isRate := len(os.Args) == 4 && os.Args[2] == "rate"
	if !isRate && (len(os.Args) != 3 || os.Args[2] != "kills") {
		log.Fatal("usage: serve MERCER rate PYTHON | serve MERCER kills")
	}
	b := newBench(must(filepath.Abs(os.Args[1])))
	defer os.RemoveAll(b.folder)
	if !isRate {
		b.kills()
		return
	}
	b.rate("mercer serve", func() []string { return b.serving("store", models) })
	b.rate("KernelRidge behind FastAPI", func() []string {
		return []string{os.Args[3], "bench/serve/peer.py", b.path("log.csv"), strconv.Itoa(models), ""}
	})
}
