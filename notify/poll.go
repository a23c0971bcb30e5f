package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"
)

const (
	longPoll = 25 * time.Second
	// idlePace is the least time between polls that bring nothing new, for a server that ignores timeout or offset.
	idlePace = 200 * time.Millisecond
	// A press lives for 150 s, so even the longest wait loses none.
	firstBackoff, lastBackoff = 250 * time.Millisecond, 30 * time.Second
)

// A poller reads the bot's updates into the spool. Its process holds poll.lock.
type poller struct {
	bot     *Bot
	board   board
	offset  int64
	pause   time.Duration // before the next poll
	backoff time.Duration
	quick   bool
	pruned  time.Time
}

// poll waits its turn, then spools one batch. Only the next call confirms it,
// so a crash in between loses nothing.
func (p *poller) poll(ctx context.Context) ([]update, error) {
	if !sleep(ctx, p.pause) {
		return nil, ctx.Err()
	}
	if time.Since(p.pruned) > time.Hour {
		p.board.prune()
		p.pruned = time.Now()
	}
	wait, start := longPoll, time.Now()
	if p.quick {
		wait = 0
	}
	updates, err := p.fetch(ctx, wait)
	for i := 0; i < len(updates) && err == nil; i++ {
		err = p.route(ctx, updates[i])
	}
	if err != nil {
		after, _ := retryAfter(err)
		p.backoff = min(max(2*p.backoff, firstBackoff), lastBackoff)
		p.pause = max(after, p.backoff)
		// A quick poll shows at once that an outage is over. Against a rival
		// poller it would always succeed, and show nothing.
		p.quick = !refusedWith(err, "other getUpdates")
		return nil, err
	}

	// With nothing left to confirm the offset goes back to zero: after an idle week the numbers may start lower.
	previous := p.offset
	p.offset, p.pause, p.backoff, p.quick = 0, 0, 0, false
	if len(updates) > 0 {
		p.offset = updates[len(updates)-1].ID + 1
	}
	if len(updates) == 0 || p.offset == previous {
		p.pause = idlePace - time.Since(start)
	}
	return updates, nil
}

func (p *poller) fetch(ctx context.Context, wait time.Duration) (updates []update, err error) {
	params := tgbotapi.Params{"allowed_updates": `["message","callback_query"]`}
	params.AddNonZero("timeout", int(wait.Seconds()))
	params.AddNonZero64("offset", p.offset)
	err = p.bot.call(ctx, wait+callTimeout, "getUpdates", params, &updates)
	return updates, err
}

func (p *poller) route(ctx context.Context, u update) error {
	switch {
	case u.Query != nil:
		id, data, ok := strings.Cut(u.Query.Data, routeMark)
		if !ok || checkID(id) != nil {
			// It is no button of ours, but it spins until it is answered.
			return p.board.post(nobody, u, letter{Query: u.Query.ID})
		}
		press := &Press{Data: data, MessageID: u.Query.Message.ID, User: u.Query.From.ID}
		return p.board.post(id, u, letter{From: u.Query.From, Chat: u.Query.Message.Chat, Query: u.Query.ID, Press: press})
	case u.Message.typed():
		return p.routeCommand(ctx, u)
	}
	return nil
}

// nobody is the address of a press that names no deployment.
const nobody = "-"

func (p *poller) routeCommand(ctx context.Context, u update) error {
	m := u.Message
	name, bot, args := parseCommand(m.Text)
	if name == "" {
		return nil
	}
	members, err := p.board.members()
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(members, func(c Config) bool { return !c.obeys(m.From, m.Chat) })
	if bot != "" && len(members) > 0 {
		if ours, err := p.bot.Username(ctx); err != nil || !strings.EqualFold(bot, ours) {
			return err
		}
	}
	named, args := addressed(members, args)
	if len(named) > 0 {
		members = slices.Clone(named)
	}
	members = slices.DeleteFunc(members, func(c Config) bool { return !p.board.listening(c.ID) })
	if len(members) == 0 && len(named) > 0 {
		members = named[:1] // so that the owner is told that it does not listen
	}
	command := &Command{Name: name, Args: args, User: m.From.ID, Sent: time.Unix(cmp.Or(m.Date, time.Now().Unix()), 0)}
	for _, c := range members {
		if err := p.board.post(c.ID, u, letter{From: m.From, Chat: m.Chat, Command: command}); err != nil {
			return err
		}
	}
	return nil
}

// addressed gives the deployments whose name or id begins args, and the rest of args. The longest name wins.
func addressed(members []Config, args string) (named []Config, rest string) {
	rest = args
	for _, c := range members {
		after, ok := cutName(args, c.Deployment)
		if !ok {
			after, ok = cutName(args, c.ID)
		}
		switch {
		case ok && len(after) < len(rest):
			named, rest = []Config{c}, after
		case ok && after == rest:
			named = append(named, c)
		}
	}
	return named, rest
}

// Discover waits for a person to send the bot a message that contains code, and
// says in which chat and by whom. The code must be one that only the owner has
// seen. It needs only APIURL and Token of c, and outlasts outages until ctx
// ends. While a listener polls the bot it returns ErrBusy.
func Discover(ctx context.Context, dir string, c Config, code string) (chatID string, userID int64, err error) {
	if code = strings.ToLower(strings.TrimSpace(code)); code == "" {
		return "", 0, errors.New("telegram: a code is needed to know the owner from a stranger")
	}
	bot := New(c)
	p := &poller{bot: bot, board: bot.board(dir)}
	if err := p.board.create(); err != nil {
		return "", 0, err
	}
	lock := p.board.lock("poll.lock")
	defer lock.Close()
	if held, err := lock.TryLock(); err != nil {
		return "", 0, fmt.Errorf("telegram: %w", err)
	} else if !held {
		return "", 0, ErrBusy
	}

	var outage error
	for {
		updates, err := p.poll(ctx)
		if ctx.Err() != nil {
			return "", 0, errors.Join(ctx.Err(), outage)
		}
		if _, passing := retryAfter(err); err != nil && !passing {
			return "", 0, err
		}
		outage = err
		for _, u := range updates {
			if m := u.Message; m.typed() && strings.Contains(strings.ToLower(m.Text), code) {
				// Should confirming fail, the next listener sees a /start, which is harmless.
				_, _ = p.fetch(ctx, 0)
				return strconv.FormatInt(m.Chat.ID, 10), m.From.ID, nil
			}
		}
	}
}
