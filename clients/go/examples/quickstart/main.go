// Quickstart fills in a form. Usage: quickstart URL_OF_FORM_HTML
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"browserd"
)

func main() {
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	client, err := browserd.NewClient(browserd.Config{})
	if err != nil {
		return err
	}
	defer client.Close()
	page, err := client.CreateSession(ctx)
	if err != nil {
		return err
	}
	defer page.Close(ctx)

	var steps browserd.Steps
	steps.Navigate(url)
	steps.Fill("label=Name", "Ada")
	steps.Type("label=Email", "ada@example.com")
	steps.Fill("placeholder=City", "London")
	steps.Select("label=Country", "United States")
	steps.Check("label=I agree")
	steps.Click("text=Create account")
	summary := steps.GetText("#summary")
	if _, err := page.Batch(ctx, &steps); err != nil {
		return err
	}
	fmt.Println(summary.Value())

	_, err = page.Click(ctx, "text=Sign out", browserd.ClickOptions{TimeoutMs: 2000})
	var failure *browserd.Error
	if errors.Is(err, browserd.ErrElementNotFound) && errors.As(err, &failure) {
		fmt.Println(failure.Reason, failure.Message)
		return nil
	}
	return err
}
