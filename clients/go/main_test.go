package browserd_test

import (
	"bufio"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"browserd"
)

const offline = "--chrome-arg=--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"

var address, formURL string

// TestMain starts a real daemon and a site for its Chrome. It puts the daemon in the environment, so that no test
// can reach for the default address.
func TestMain(m *testing.M) {
	site := httptest.NewServer(http.FileServer(http.Dir("../pages")))
	defer site.Close()
	formURL = site.URL + "/form.html"

	data := must(os.MkdirTemp("", "browserd-go"))
	defer os.RemoveAll(data)
	os.Setenv("BROWSERD_TOKEN", "test-token")
	os.Setenv("BROWSERD_ALLOW_NETWORK", "127.0.0.0/8")
	os.Setenv("RUST_LOG", "warn")
	daemon := exec.Command(os.Getenv("BROWSERD_BIN"), "serve", "--port=0", "--max-sessions=4", "--data-dir", data, offline)
	daemon.Stderr = os.Stderr
	output := must(daemon.StdoutPipe())
	if err := daemon.Start(); err != nil {
		log.Fatal("BROWSERD_BIN must name a browserd binary: ", err)
	}
	defer daemon.Wait()
	defer daemon.Process.Signal(os.Interrupt)
	words := strings.Fields(must(bufio.NewReader(output).ReadString('\n')))
	address = words[len(words)-1]
	os.Setenv("BROWSERD_ADDR", address)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// failOnPanic keeps a panic of must to its test. It would otherwise end the process and leave the daemon running.
func failOnPanic(t *testing.T) {
	if problem := recover(); problem != nil {
		t.Fatal(problem)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func connect(t *testing.T, config browserd.Config) *browserd.Client {
	client := must(browserd.NewClient(config))
	t.Cleanup(func() { client.Close() })
	return client
}

func openForm(t *testing.T) *browserd.Session {
	page := must(connect(t, browserd.Config{}).CreateSession(t.Context()))
	// The test's context has ended by then.
	t.Cleanup(func() { equal(t, page.Close(t.Context()), nil) })
	must(page.Navigate(t.Context(), formURL))
	return page
}
