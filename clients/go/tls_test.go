package browserd_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"browserd"
)

func TestOnlyATrustedCertificateWillDo(t *testing.T) {
	defer failOnPanic(t)
	folder := t.TempDir()
	must(exec.Command("../make-certificate.sh", folder).Output())
	daemon := exec.Command(os.Getenv("BROWSERD_BIN"), "serve", "--port=0", "--data-dir=data", "--tls-cert=cert.pem", "--tls-key=key.pem")
	daemon.Dir = folder
	output := must(daemon.StdoutPipe())
	equal(t, daemon.Start(), nil)
	defer daemon.Wait()
	defer daemon.Process.Signal(os.Interrupt)
	words := strings.Fields(must(bufio.NewReader(output).ReadString('\n')))
	secure := "https://" + words[len(words)-1]

	must(connect(t, browserd.Config{Address: secure, TLSCA: filepath.Join(folder, "cert.pem")}).ListSessions(t.Context()))
	began := time.Now()
	_, err := connect(t, browserd.Config{Address: secure}).ListSessions(t.Context())
	equal(t, strings.HasPrefix(failure(t, err, browserd.ErrUnreachable).Error(), "no secure connection"), true)
	// It must not wait as if for a restart.
	equal(t, time.Since(began) < 20*time.Second, true)
}
