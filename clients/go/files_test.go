package browserd_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"browserd"
)

func TestFilesAreUploadedFromPaths(t *testing.T) {
	defer failOnPanic(t)
	ctx, page, path := t.Context(), openForm(t), filepath.Join(t.TempDir(), "a.txt")
	_, err := browserd.ReadFiles(path)
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	equal(t, os.WriteFile(path, []byte("1"), 0o600), nil)
	must(page.SetContent(ctx, "<input type=file id=picker>"))
	must(page.Upload(ctx, "input", must(browserd.ReadFiles(path))))
	equal(t, must(page.ExecuteJs(ctx, "return picker.files[0].name + await picker.files[0].text()")), "a.txt1")
}

func TestPicturesAndDocumentsAreSaved(t *testing.T) {
	defer failOnPanic(t)
	ctx, page, folder := t.Context(), openForm(t), t.TempDir()
	must(page.Screenshot(ctx, "", browserd.ScreenshotOptions{Path: folder + "/a.png"}))
	var steps browserd.Steps
	steps.Screenshot("", browserd.ScreenshotOptions{Path: folder + "/b.JPG"})
	steps.Pdf(browserd.PdfOptions{Path: folder + "/c.pdf"})
	must(page.Batch(ctx, &steps))
	for name, start := range map[string]string{"a.png": "\x89PN", "b.JPG": "\xff\xd8\xff", "c.pdf": "%PD"} {
		equal(t, string(must(os.ReadFile(filepath.Join(folder, name)))[:3]), start)
	}
	_, err := page.Screenshot(ctx, "", browserd.ScreenshotOptions{Path: folder + "/absent/a.png"})
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}

func TestADownloadIsSavedWholeOrNotAtAll(t *testing.T) {
	defer failOnPanic(t)
	ctx, page, folder := t.Context(), openForm(t), t.TempDir()
	must(page.ExecuteJs(ctx, `void document.body.append(Object.assign(document.createElement('a'),
		{href: URL.createObjectURL(new Blob(['x'.repeat(600000)])), download: 'x.txt', id: 'save', text: 'Save'}))`))
	must(page.Click(ctx, "#save", browserd.ClickOptions{WaitForDownload: true}))
	equal(t, must(page.SaveDownload(ctx, folder+"/a", "")).Name, "x.txt")
	_, err := page.SaveDownload(ctx, folder+"/a", "absent")
	failure(t, err, browserd.ErrFileNotFound)
	equal(t, len(must(os.ReadFile(folder+"/a"))), 600_000)
	equal(t, len(must(os.ReadDir(folder))), 1)
}
