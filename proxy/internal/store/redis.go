package store

import (
	"context"
	"time"

	"github.com/gomodule/redigo/redis"
)

const redisTimeout = 2 * time.Second

// A pool is some connections to Redis.
type pool struct{ redis.Pool }

func newPool(url string) *pool {
	const size = 16
	return &pool{redis.Pool{
		MaxIdle: size, MaxActive: size, Wait: true,
		DialContext: func(ctx context.Context) (redis.Conn, error) {
			return redis.DialURLContext(ctx, url, redis.DialConnectTimeout(redisTimeout), redis.DialTLSHandshakeTimeout(redisTimeout),
				redis.DialReadTimeout(redisTimeout), redis.DialWriteTimeout(redisTimeout))
		},
		TestOnBorrow: func(conn redis.Conn, lastUsed time.Time) (err error) {
			if time.Since(lastUsed) > 2*batchDelay { // Redis may have restarted
				_, err = conn.Do("PING")
			}
			return err
		},
	}}
}

// with lends a connection to use.
func (p *pool) with(ctx context.Context, use func(redis.Conn) (any, error)) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	conn, err := p.GetContext(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return use(conn)
}

func (p *pool) do(ctx context.Context, command string, args ...any) (any, error) {
	return p.with(ctx, func(conn redis.Conn) (any, error) { return conn.Do(command, args...) })
}

// add appends an entry to a Redis Stream and sets its expiry, as one step.
func (p *pool) add(ctx context.Context, key string, expiry time.Duration, args ...any) error {
	replies, err := redis.Values(p.with(ctx, func(conn redis.Conn) (any, error) {
		_ = conn.Send("MULTI") // an error stays with the connection
		_ = conn.Send("XADD", append([]any{key}, args...)...)
		_ = conn.Send("PEXPIRE", key, expiry.Milliseconds())
		return conn.Do("EXEC")
	}))
	if err == nil {
		_, err = redis.String(replies[0], nil)
	}
	return err
}

// An entry is one of a Redis Stream.
type entry struct {
	id     string
	fields map[string]string
}

// entriesOf decodes a list of entries.
func entriesOf(reply any, err error) ([]entry, error) {
	var entries []entry
	err = eachPair(reply, err, func(id string, fields any) (err error) {
		e := entry{id: id}
		e.fields, err = redis.StringMap(fields, nil)
		entries = append(entries, e)
		return err
	})
	return entries, err
}

// eachPair decodes a list of names with values.
func eachPair(reply any, err error, take func(name string, value any) error) error {
	pairs, err := redis.Values(reply, err)
	for i := 0; i < len(pairs) && err == nil; i++ {
		var name string
		var value any
		pair, _ := pairs[i].([]any)
		if _, err = redis.Scan(pair, &name, &value); err == nil {
			err = take(name, value)
		}
	}
	return err
}
