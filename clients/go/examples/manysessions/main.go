// Manysessions runs 50 jobs side by side, each in a session of its own. Usage: manysessions URL_OF_FORM_HTML
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"

	"browserd"
)

const jobs = 50

func main() {
	client, err := browserd.NewClient(browserd.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	summaries, failures := make([]string, jobs), make([]error, jobs)
	var running sync.WaitGroup
	for job := range jobs {
		running.Add(1)
		go func() {
			defer running.Done()
			summaries[job], failures[job] = signUp(context.Background(), client, os.Args[1], fmt.Sprint("user", job))
		}()
	}
	running.Wait()
	if err := errors.Join(failures...); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(summaries, "\n"))
}

func signUp(ctx context.Context, client *browserd.Client, url, name string) (string, error) {
	// Waits for a place while the daemon's pool is full.
	page, err := client.CreateSession(ctx)
	if err != nil {
		return "", err
	}
	defer page.Close(ctx)

	var steps browserd.Steps
	steps.Navigate(url)
	steps.Fill("label=Name", name)
	steps.Click("text=Create account")
	summary := steps.GetText("#summary")
	_, err = page.Batch(ctx, &steps)
	return summary.Value(), err
}
