package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"
)

const (
	// tick is how often a listener looks for letters and tries to become the poller.
	tick = 50 * time.Millisecond
	// grace is how long an answer that is under way may outlast Listen's context.
	grace = 3 * time.Second
	// patience is how long a letter waits for its deployment to start listening.
	patience = 2 * time.Second
	// pressLifetime is how long Telegram itself would have kept a press.
	pressLifetime = 150 * time.Second
	replyAttempts = 4
	maxReplies    = 256
)

// Listening reports whether a live process is in Listen for c's deployment.
func Listening(dir string, c Config) bool {
	return checkID(c.ID) == nil && New(c).board(dir).listening(c.ID)
}

// Listen passes the owner's commands and presses to h until ctx ends, and then
// returns nil. It returns an error only where it cannot start.
//
// Any number of processes and deployments may listen to one bot if they give
// the same dir, which only their user may write to. One of them polls, and
// another takes over when it ends. A press goes to the deployment that sent the
// button. A command goes to every listening deployment, or only to the one
// whose name or id follows it, as in "/status shop". Within a deployment one
// process handles each, and a second only if the first dies while doing so.
func (b *Bot) Listen(ctx context.Context, dir string, h Handler) error {
	if err := b.config.check(); err != nil {
		return err
	}
	l := &listener{bot: b, board: b.board(dir), handler: h, replies: make(chan func(), maxReplies), wake: make(chan struct{}, 1)}
	if err := l.board.create(); err != nil {
		return err
	}
	alive, err := l.board.join(ctx, b.config)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("telegram: starting to listen: %w", err)
	}

	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	l.lingering = lingering
	l.tasks.Go(func() {
		for reply := range l.replies {
			reply()
		}
	})
	defer l.tasks.Wait()
	defer close(l.replies)
	defer alive.Close()
	l.run(ctx)
	return nil
}

type listener struct {
	bot       *Bot
	board     board
	lingering context.Context
	tasks     sync.WaitGroup
	// replies are sent in order and apart, so that a rate limit never holds up a /halt.
	replies chan func()
	wake    chan struct{}

	mu       sync.Mutex // guards what follows, and is held in every call to handler
	handler  Handler
	troubles [activities]error
	told     string
}

// Each activity has its own trouble, so that one's success does not hide another's failure.
const (
	polling = iota
	spooling
	answering
	activities
)

func (l *listener) run(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	lock, polls := l.board.lock("poll.lock"), false
	for ctx.Err() == nil {
		if !polls {
			var err error
			if polls, err = lock.TryLock(); polls {
				l.tasks.Go(func() {
					defer lock.Close()
					l.poll(ctx)
				})
			} else {
				l.report(polling, cmp.Or(err, l.board.announced()))
			}
		}
		l.report(spooling, l.deliver(ctx, polls))
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-l.wake:
		}
	}
}

func (l *listener) poll(ctx context.Context) {
	// A poller that was killed may have left its trouble behind.
	l.board.announce(nil)
	defer l.board.announce(nil)
	p := &poller{bot: l.bot, board: l.board}
	l.mu.Lock()
	p.quick = l.troubles[polling] != nil
	l.mu.Unlock()
	for {
		_, err := p.poll(ctx)
		if ctx.Err() != nil {
			return
		}
		select {
		case l.wake <- struct{}{}:
		default:
		}
		l.board.announce(err)
		l.report(polling, err)
	}
}

// deliver handles this deployment's letters. The poller also answers those that nobody will collect.
func (l *listener) deliver(ctx context.Context, polls bool) error {
	waiting, err := l.board.waiting()
	for id, names := range waiting {
		if id == l.bot.config.ID {
			err = errors.Join(err, l.collect(ctx, names))
		} else if polls && !l.board.listening(id) {
			err = errors.Join(err, l.bounce(id, names))
		}
	}
	return err
}

func (l *listener) collect(ctx context.Context, names []string) error {
	busy := l.board.lock("members", l.bot.config.ID+".busy")
	defer busy.Close()
	if held, err := busy.TryLock(); !held {
		return err
	}
	for _, name := range names {
		letter, err := l.board.read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // another listener held the lock first
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
		l.handle(letter)
		// A crash before this leaves the letter to the next listener: a /halt is repeated rather than lost.
		if err := l.board.finish(name); err != nil {
			return err
		}
	}
	return nil
}

// handle checks the sender against this process's own settings, whatever the poller believed.
func (l *listener) handle(in letter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	owner := l.bot.config.obeys(in.From, in.Chat)
	switch {
	case in.Command != nil && owner:
		l.reply(l.bot, l.handler.Command(l.lingering, *in.Command))
	case in.Press == nil:
	case !owner:
		l.toast(in.Query, "Only the owner can answer this.")
	case time.Since(in.Received) > pressLifetime:
		l.toast(in.Query, "That press is too old. Press again.")
	default:
		l.toast(in.Query, l.handler.Press(l.lingering, *in.Press))
	}
}

// bounce tells the sender that a deployment does not listen.
func (l *listener) bounce(id string, names []string) error {
	const deaf = "Nothing is listening for this deployment, so nothing was done. Open the vion console and try again."
	for _, name := range names {
		in, err := l.board.read(name)
		if err == nil && time.Since(in.Received) < patience && id != nobody {
			continue
		}
		if err == nil {
			err = l.board.finish(name)
		}
		switch c, known := l.board.member(id); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case id == nobody:
			l.toast(in.Query, "This button is not one of vion's.")
		case in.Query != "":
			l.toast(in.Query, deaf)
		case known && in.Command != nil:
			c.APIURL, c.Token = l.bot.config.APIURL, l.bot.config.Token
			l.reply(New(c), Message{Title: deaf})
		}
	}
	return nil
}

func (l *listener) toast(queryID, text string) {
	l.tasks.Go(func() { l.persist(func() error { return l.bot.toast(l.lingering, queryID, text) }) })
}

func (l *listener) reply(from *Bot, m Message) {
	if m.empty() {
		return
	}
	send := func() error {
		_, err := from.Send(l.lingering, m)
		return err
	}
	select {
	case l.replies <- func() { l.persist(send) }:
	default:
		l.tasks.Go(func() { l.report(answering, errors.New("telegram: too many replies are waiting; one was dropped")) })
	}
}

// persist tries an answer a few times. Unlike an alert it has no outbox: the owner can ask again.
func (l *listener) persist(answer func() error) {
	for attempt := 0; ; attempt++ {
		err := answer()
		if l.lingering.Err() != nil {
			return
		}
		l.report(answering, err)
		after, passing := retryAfter(err)
		if !passing || attempt+1 == replyAttempts || !sleep(l.lingering, max(after, firstBackoff<<attempt)) {
			return
		}
	}
}

// report tells the handler when the gravest trouble changes.
func (l *listener) report(activity int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.troubles[activity] = err
	gravest, text := cmp.Or(l.troubles[:]...), ""
	if gravest != nil {
		text = gravest.Error()
	}
	if text != l.told {
		l.told = text
		l.handler.Trouble(gravest)
	}
}
