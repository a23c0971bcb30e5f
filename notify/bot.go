package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"
)

const (
	defaultAPIURL = "https://api.telegram.org"
	callTimeout   = 15 * time.Second
	uploadTimeout = 2 * time.Minute
	maxResponse   = 16 << 20
	maxID         = 23 // leaves 40 bytes of a button's data to the caller
)

// A Bot speaks for one deployment. It is safe for goroutines.
type Bot struct {
	config   Config
	username atomic.Pointer[string]
	attached atomic.Pointer[attachment]
}

// New uses no network. A fault in c is reported by the first call that needs the setting.
func New(c Config) *Bot {
	c.APIURL = strings.TrimRight(cmp.Or(strings.TrimSpace(c.APIURL), defaultAPIURL), "/")
	c.Token, c.ChatID = strings.TrimSpace(c.Token), strings.TrimSpace(c.ChatID)
	c.Owners = slices.Clone(c.Owners)
	return &Bot{config: c}
}

// Username gives the bot's name, without the @. It also proves the token.
func (b *Bot) Username(ctx context.Context) (string, error) {
	if known := b.username.Load(); known != nil {
		return *known, nil
	}
	var me tgbotapi.User
	if err := b.call(ctx, callTimeout, "getMe", nil, &me); err != nil {
		return "", err
	}
	b.username.Store(&me.UserName)
	return me.UserName, nil
}

// call makes one request, and decodes its result into result unless that is nil.
func (b *Bot) call(ctx context.Context, limit time.Duration, method string, params tgbotapi.Params, result any, files ...tgbotapi.RequestFile) error {
	if err := b.config.checkBot(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// Not the library's constructors: each of them calls getMe.
	client := &exchange{ctx: ctx}
	api := &tgbotapi.BotAPI{Token: b.config.Token, Client: client}
	api.SetAPIEndpoint(strings.ReplaceAll(b.config.APIURL, "%", "%%") + "/bot%s/%s")

	var response *tgbotapi.APIResponse
	var err error
	if len(files) > 0 {
		response, err = api.UploadFiles(method, params, files)
	} else {
		response, err = api.MakeRequest(method, params)
	}
	if err == nil && result != nil && len(response.Result) > 0 {
		err = json.Unmarshal(response.Result, result)
	}
	if err != nil {
		return b.classify(client.status, err)
	}
	return nil
}

// An exchange gives one of the library's requests a context, and keeps the HTTP status that it drops.
type exchange struct {
	ctx    context.Context
	status int
}

func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	// A redirect would hand the token, which is in the path, to another server.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if request.Body != nil && request.ContentLength == 0 { // the library streams an upload, which not every server or proxy takes
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	response, err := client.Do(request.WithContext(e.ctx))
	if err != nil {
		return nil, err
	}
	e.status = response.StatusCode
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	return response, nil
}

// checkBot, like the checks below, quotes no setting: a token may have been pasted into any of them.
func (c Config) checkBot() error {
	base, err := url.Parse(c.APIURL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || strings.ContainsAny(c.APIURL, "?#") {
		return &RefusedError{Cause: "the API URL is not the address of a server", Hint: "write it like http://127.0.0.1:8081"}
	}
	if !isWord(strings.Replace(c.Token, ":", "", 1)) {
		return &RefusedError{Cause: "the bot token is missing or malformed", Hint: "get it from @BotFather"}
	}
	return nil
}

func (c Config) checkChat() error {
	name, named := strings.CutPrefix(c.ChatID, "@")
	if _, err := strconv.ParseInt(c.ChatID, 10, 64); err == nil || named && isWord(name) {
		return nil
	}
	return &RefusedError{Cause: "the chat id is missing or malformed", Hint: "it is a number, or the @name of a channel"}
}

func checkID(id string) error {
	if !isWord(id) || len(id) > maxID {
		return &RefusedError{Cause: "the deployment's id must be 1 to 23 letters, digits, - or _"}
	}
	return nil
}

func (c Config) check() error { return errors.Join(c.checkBot(), c.checkChat(), checkID(c.ID)) }

// isWord reports whether s can go into a URL or a file name as it is.
func isWord(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == ""
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
