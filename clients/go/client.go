package browserd

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"browserd/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// Twice the daemon's limit, which counts a reply's content and not its framing.
const maxReplyBytes = 128 << 20

// Config says where the daemon is. The zero value reads the environment.
type Config struct {
	// host:port or a URL. Default: BROWSERD_ADDR, else localhost:4444.
	Address string
	// Default: BROWSERD_TOKEN.
	Token string
	// A PEM file of the certificates to trust for https. Default: BROWSERD_TLS_CA, else the system's.
	TLSCA string
	// How long to keep asking for a session while the pool is full. Default: ten minutes. Negative: ask once.
	PoolTimeout time.Duration
	// How long a call waits for a daemon that does not answer, as during a restart. Default: 30 s. Negative: not at all.
	ReconnectTimeout time.Duration
	// Called when something happened to a session unasked, such as a crash. Default: a warning through [slog].
	OnNotice func(sessionID, notice string)
}

// Client is a connection to a daemon, which goroutines may share.
type Client struct {
	caller caller
}

// NewClient checks the configuration. The connection is made by the first call.
func NewClient(config Config) (*Client, error) {
	config.Address = cmp.Or(config.Address, os.Getenv("BROWSERD_ADDR"), "localhost:4444")
	config.Token = strings.TrimSpace(cmp.Or(config.Token, os.Getenv("BROWSERD_TOKEN")))
	config.PoolTimeout = cmp.Or(config.PoolTimeout, 10*time.Minute)
	config.ReconnectTimeout = cmp.Or(config.ReconnectTimeout, 30*time.Second)
	if config.OnNotice == nil {
		config.OnNotice = func(sessionID, notice string) { slog.Warn("browserd: "+notice, "session", sessionID) }
	}
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, invalid("a token is one line of ASCII")
	}
	trusted := cmp.Or(config.TLSCA, os.Getenv("BROWSERD_TLS_CA"))
	connections, err := newConnections(func() (*grpc.ClientConn, error) { return connect(config.Address, trusted) })
	if err != nil {
		return nil, err
	}
	return &Client{caller{config: config, connections: connections}}, nil
}

// Attach returns a handle on a session that exists already. It makes no call.
func (c *Client) Attach(sessionID string) *Session {
	session := &Session{c.caller}
	session.caller.sessionID = sessionID
	return session
}

// Close closes the connection. Sessions that are still open live on in the daemon.
func (c *Client) Close() error {
	return c.caller.connections.close()
}

// Ptr returns a pointer to value, for the options in which absent differs from zero.
func Ptr[T any](value T) *T {
	return &value
}

func (c *Client) open(ctx context.Context, call *rpcCall) (*Session, error) {
	// CreateSession has no request id. An id that nobody else can know does that job.
	request := call.request.(*pb.CreateSessionRequest)
	if request.SessionId == "" {
		request.SessionId, call.repeatable = rand.Text(), true
	}
	err := c.caller.send(ctx, call)
	if err != nil && !(call.inDoubt && errors.Is(err, ErrSessionExists)) {
		return nil, err
	}
	return c.Attach(request.SessionId), nil
}

func connect(address, trusted string) (*grpc.ClientConn, error) {
	written := address
	if !strings.Contains(written, "://") {
		written = "http://" + written
	}
	target, err := url.Parse(written)
	if err != nil || target.Hostname() == "" || target.User != nil || (target.Scheme != "http" && target.Scheme != "https") {
		return nil, invalid(fmt.Sprintf("%s is neither host:port nor an http or https URL", address))
	}
	security, port := insecure.NewCredentials(), "80"
	if target.Scheme == "https" {
		security, port = credentials.NewTLS(nil), "443"
		if trusted != "" {
			if security, err = credentials.NewClientTLSFromFile(trusted, ""); err != nil {
				return nil, invalid(fmt.Sprintf("cannot read the certificates in %s: %s", trusted, err))
			}
		}
	}
	return grpc.NewClient(
		"passthrough:///"+net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port)),
		grpc.WithTransportCredentials(security),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 5 * firstPause},
			MinConnectTimeout: 10 * time.Second,
		}),
		// A context need have no deadline, so pings have to find a dead connection.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
	)
}
