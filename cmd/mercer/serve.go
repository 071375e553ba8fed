package main

import (
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer/mercer"
	"github.com/mercer/mercer/serve"
)

func init() { commands = append(commands, serveCommand) }

// tokenVariable holds the token where no file does. A flag would show it to every user of the machine.
const tokenVariable = "MERCER_TOKEN"

func serveCommand() *cobra.Command {
	var options serve.Options
	var address, tokenFile string
	c := &cobra.Command{
		Use:   "serve MODEL… --store DIR",
		Short: "Predict rows and learn from lab values over HTTP, with a page",
		Example: `  mercer serve purity.mercer moisture.mercer --store store
  mercer serve purity.mercer --store /var/lib/mercer --listen :8080 --token-file /etc/mercer/token`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := c.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Store, "store", "", "the folder that keeps all that the service has taken")
	flags.StringVar(&address, "listen", "127.0.0.1:8080", "the address; any but the loopback address needs a token")
	flags.StringVar(&tokenFile, "token-file", "", "a file with the token that requests must carry (default: the variable "+tokenVariable+")")
	flags.BoolVar(&options.Replace, "replace", false, "start afresh from a MODEL that differs from the store's of that name")
	flags.Float64Var(&options.Level, "level", 0, "the share of true values that intervals cover (default: the fit's)")
	registerSpec(c, &options.Spec)
	_ = c.MarkFlagRequired("store") // it exists
	c.RunE = func(c *cobra.Command, paths []string) (err error) {
		options.Log = slog.New(slog.NewJSONHandler(c.ErrOrStderr(), nil))
		if options.Token, err = readToken(tokenFile); err != nil {
			return err
		}
		if _, _, err := net.SplitHostPort(address); err != nil {
			return usagef("--listen %q: give a host and a port, such as 127.0.0.1:8080", address)
		}
		if err := options.CheckAddress(address); err != nil {
			return err
		}
		models, err := loadNamed(paths)
		if err != nil {
			return err
		}
		server, err := serve.Open(models, options)
		if err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(c.Context(), "tcp", address)
		if err == nil {
			err = server.Serve(c.Context(), listener)
		}
		return errors.Join(err, server.Close())
	}
	return c
}

func readToken(path string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), nil
	}
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && token == "" {
		return "", usagef("%s is empty; put the token in it", path)
	}
	return token, err
}

// loadNamed names each model after its file.
func loadNamed(paths []string) (_ map[string]*mercer.Model, err error) {
	models := map[string]*mercer.Model{}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if models[name] != nil || name == "" {
			return nil, usagef("%s: each model is named after its file, so each file needs a name of its own", path)
		}
		if models[name], err = mercer.Load(path); err != nil {
			return nil, err
		}
	}
	return models, nil
}
