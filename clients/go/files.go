package browserd

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"browserd/pb"
)

var imageFormats = map[string]string{".jpg": ImageFormatJpeg, ".jpeg": ImageFormatJpeg, ".webp": ImageFormatWebp}

// ReadFiles reads local files for [Session.Upload]. The page sees their names, but not their folders.
func ReadFiles(paths ...string) ([]*pb.File, error) {
	files := make([]*pb.File, len(paths))
	for index, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[index] = &pb.File{Name: filepath.Base(path), Data: data}
	}
	return files, nil
}

// SaveDownload writes what [Session.ReadDownload] gives to a file, which appears only once it is whole.
func (s *Session) SaveDownload(ctx context.Context, path, downloadID string, options ...ReadDownloadOptions) (*pb.Download, error) {
	// Writing beside the path first means that a failure leaves neither half a file nor a ruined older one.
	partial, err := os.Create(path + "." + rand.Text()[:8] + ".part")
	if err != nil {
		return nil, err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	var download *pb.Download
	for piece, err := range s.ReadDownload(ctx, downloadID, options...) {
		if err == nil {
			download = cmp.Or(download, piece.Download)
			_, err = partial.Write(piece.Data)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := partial.Close(); err != nil {
		return nil, err
	}
	return download, os.Rename(partial.Name(), path)
}

func (call *rpcCall) saveTo(path string) {
	call.savePath = path
	if shot, isShot := call.request.(*pb.ScreenshotRequest); isShot {
		shot.Format = cmp.Or(shot.Format, imageFormats[strings.ToLower(filepath.Ext(path))])
	}
}

// save writes the file that the call asks for, if any.
func (call *rpcCall) save() error {
	if call.savePath == "" {
		return nil
	}
	if shot, isShot := call.reply.(*pb.ScreenshotResponse); isShot {
		return os.WriteFile(call.savePath, shot.Image, 0o666)
	}
	return os.WriteFile(call.savePath, call.reply.(*pb.PdfResponse).Pdf, 0o666)
}
