package browserd_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"browserd"
	"browserd/pb"
)

func runExample(name string) []string {
	example := exec.Command("go", "run", "./examples/"+name, formURL)
	example.Stderr = os.Stderr
	return strings.Split(strings.TrimSpace(string(must(example.Output()))), "\n")
}

// failure insists that err matches target, and returns it with its type.
func failure(t *testing.T, err, target error) (typed *browserd.Error) {
	t.Helper()
	if !errors.Is(err, target) || !errors.As(err, &typed) {
		t.Fatalf("got %#v, want %v", err, target)
	}
	return typed
}

func TestTheQuickStartFillsTheFormAndReportsAMissedSelector(t *testing.T) {
	defer failOnPanic(t)
	lines := runExample("quickstart")
	equal(t, lines[0], "Ada|ada@example.com|London|US|on")
	equal(t, strings.Fields(lines[1])[0], "ELEMENT_NOT_FOUND")
}

func TestFiftyJobsShareAPoolOfFour(t *testing.T) {
	defer failOnPanic(t)
	lines := runExample("manysessions")
	for job := range 50 {
		equal(t, lines[job], fmt.Sprintf("user%d|||DE", job))
	}
	equal(t, len(must(connect(t, browserd.Config{}).ListSessions(t.Context())).Sessions), 0)
}

func TestReadsReturnPlainValues(t *testing.T) {
	defer failOnPanic(t)
	ctx, page := t.Context(), openForm(t)
	equal(t, must(page.GetText(ctx, "h1")), "Sign up")
	equal(t, must(page.GetAttribute(ctx, "h1", "lang")), (*string)(nil))
	var reply pb.ExecuteJsResponse
	value := must(page.ExecuteJs(ctx, "({a: [1, null]})", browserd.ExecuteJsOptions{Reply: &reply}))
	equal(t, value, map[string]any{"a": []any{1.0, nil}})
	equal(t, reply.Receipt.Title, "Sign up")
}

func TestAnEmptySelectorTypesWhereTheFocusIs(t *testing.T) {
	defer failOnPanic(t)
	ctx, page := t.Context(), openForm(t)
	must(page.Type(ctx, "#name", "a"))
	must(page.Type(ctx, "", "bx"))
	must(page.KeyPress(ctx, "", "Backspace"))
	equal(t, must(page.GetValue(ctx, "#name")), "ab")
}

func TestFalseAndEmptyDifferFromAbsent(t *testing.T) {
	defer failOnPanic(t)
	ctx, page := t.Context(), openForm(t)
	must(page.Check(ctx, "#terms"))
	must(page.Check(ctx, "#terms", browserd.CheckOptions{Checked: browserd.Ptr(false)}))
	equal(t, must(page.ExecuteJs(ctx, "terms.checked")), false)
	must(page.SetAttribute(ctx, "h1", "lang", ""))
	equal(t, must(page.GetAttribute(ctx, "h1", "lang")), browserd.Ptr(""))
	must(page.SetAttribute(ctx, "h1", "lang", "", browserd.SetAttributeOptions{OmitValue: true}))
	equal(t, must(page.GetAttribute(ctx, "h1", "lang")), (*string)(nil))
}

func TestRecordsAreDecodedIntoStructs(t *testing.T) {
	defer failOnPanic(t)
	fields := map[string]*pb.Field{"button": {Selector: "button"}}
	reply := must(openForm(t).Extract(t.Context(), "form", browserd.ExtractOptions{Fields: fields}))
	type form struct{ Button string }
	equal(t, must(browserd.Records[form](reply)), []form{{"Create account"}})
	_, err := browserd.Records[struct{ Button int }](reply)
	equal(t, strings.HasPrefix(fmt.Sprint(err), "record 1: "), true)
}

func TestForksActOnTheirOwn(t *testing.T) {
	defer failOnPanic(t)
	ctx, page := t.Context(), openForm(t)
	must(page.Fill(ctx, "#name", "Ada"))
	forks := must(page.Fork(ctx, 2))
	defer forks[0].Close(ctx)
	defer forks[1].Close(ctx)
	must(forks[0].Fill(ctx, "#name", "Grace"))
	equal(t, must(forks[0].GetValue(ctx, "#name")), "Grace")
	equal(t, must(forks[1].GetValue(ctx, "#name")), "Ada")
}

func TestStepsCanRunAgain(t *testing.T) {
	defer failOnPanic(t)
	page := openForm(t)
	var steps browserd.Steps
	click, clicks := steps.Click("#count"), steps.GetText("#clicks")
	for _, count := range []string{"1", "2"} {
		must(page.Batch(t.Context(), &steps))
		equal(t, clicks.Value(), count)
	}
	equal(t, click.Value().Receipt.Element.Name, "Count")
}

func TestAFailedBatchReturnsTheErrorOfItsStep(t *testing.T) {
	defer failOnPanic(t)
	var steps browserd.Steps
	heading, script := steps.GetText("h1"), steps.ExecuteJs("throw 1")
	_, err := openForm(t).Batch(t.Context(), &steps)
	equal(t, failure(t, err, browserd.ErrScriptFailed).Step, 2)
	failure(t, err, browserd.ErrFailedPrecondition)
	equal(t, errors.Is(err, browserd.ErrNavigationFailed), false)
	equal(t, heading.Value(), "Sign up")
	equal(t, script.Succeeded(), false)
}

func TestAReplyOfSixtyMegabytesArrives(t *testing.T) {
	defer failOnPanic(t)
	var steps browserd.Steps
	for range 10 {
		steps.ExecuteJs("'x'.repeat(6e6)", browserd.ExecuteJsOptions{TimeoutMs: 120_000})
	}
	equal(t, len(must(openForm(t).Batch(t.Context(), &steps, browserd.BatchOptions{TimeoutMs: 300_000})).Results), 10)
}

func TestAStreamIsAnIterator(t *testing.T) {
	defer failOnPanic(t)
	ctx, page := t.Context(), openForm(t)
	must(page.ExecuteJs(ctx, `void document.body.append(Object.assign(document.createElement('a'),
		{href: URL.createObjectURL(new Blob(['x'.repeat(600000)])), download: 'x.txt', id: 'save', text: 'Save'}))`))
	must(page.Click(ctx, "#save", browserd.ClickOptions{Settle: true}))
	size := 0
	for piece, err := range page.ReadDownload(ctx, "") {
		size += len(must(piece, err).Data)
	}
	equal(t, size, 600_000)

	var last error
	for _, last = range page.ReadDownload(ctx, "absent") {
	}
	failure(t, last, browserd.ErrFileNotFound)
}

func TestACancelledContextEndsACall(t *testing.T) {
	defer failOnPanic(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := openForm(t).GetText(ctx, "h1")
	failure(t, err, context.Canceled)
}
