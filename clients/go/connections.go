package browserd

import (
	"errors"
	"slices"
	"sync"

	"google.golang.org/grpc"
)

// The daemon serves 200 calls at a time on one connection, and gRPC makes any more wait unseen.
const callsPerConnection = 100

// connections are those of one client, which opens as many as its calls need.
type connections struct {
	connect func() (*grpc.ClientConn, error)
	mutex   sync.Mutex
	uses    []*connectionUse
	closed  bool
}

type connectionUse struct {
	connection *grpc.ClientConn
	calls      int
}

func newConnections(connect func() (*grpc.ClientConn, error)) (*connections, error) {
	first, err := connect()
	if err != nil {
		return nil, err
	}
	return &connections{connect: connect, uses: []*connectionUse{{connection: first}}}, nil
}

// borrow lends a connection that has room for one more call, or a closed one if the client is closed.
func (c *connections) borrow() (connection *grpc.ClientConn, release func(), err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	index := slices.IndexFunc(c.uses, func(use *connectionUse) bool { return use.calls < callsPerConnection || c.closed })
	if index < 0 {
		if connection, err = c.connect(); err != nil {
			return nil, nil, err
		}
		index, c.uses = len(c.uses), append(c.uses, &connectionUse{connection: connection})
	}
	use := c.uses[index]
	use.calls++
	return use.connection, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		use.calls--
	}, nil
}

func (c *connections) close() (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.closed = true
	for _, use := range c.uses {
		err = errors.Join(err, use.connection.Close())
	}
	return err
}
