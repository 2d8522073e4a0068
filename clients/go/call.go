package browserd

import (
	"encoding/json"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"browserd/pb"
)

// rpcCall is one call, from its arguments to its reply.
type rpcCall struct {
	path string
	// Sending it again cannot act twice.
	repeatable bool
	// It changes nothing, so it may run anew after a crash.
	reads          bool
	request, reply proto.Message
	// The file to which the reply is saved, if any.
	savePath string
	// Why the arguments make no request.
	err error
	// An attempt got no answer, so it may have acted.
	inDoubt bool
}

// onlyReads leaves out a WaitFor with a script, which could change the page.
func (call *rpcCall) onlyReads() bool {
	wait, isWait := call.request.(*pb.WaitForRequest)
	return call.reads && !(isWait && wait.Script != "")
}

// options is nil if the request takes none.
func (call *rpcCall) options() *pb.Options {
	if action, ok := call.request.(interface{ GetOptions() *pb.Options }); ok {
		return action.GetOptions()
	}
	return nil
}

func atMostOne[T any](call *rpcCall, options []T) (given T) {
	if len(options) > 1 {
		call.err = invalid("give one options struct at most")
	}
	if len(options) > 0 {
		given = options[0]
	}
	return given
}

func jsonValue(call *rpcCall, value any) *structpb.Value {
	if value == nil {
		return nil
	}
	message := &structpb.Value{}
	encoded, err := json.Marshal(value)
	if err == nil {
		err = message.UnmarshalJSON(encoded)
	}
	if err != nil {
		call.err = invalid(err.Error())
	}
	return message
}

func jsonObject(call *rpcCall, value map[string]any) *structpb.Struct {
	return jsonValue(call, value).GetStructValue()
}

func readReply[T proto.Message](reply proto.Message) T {
	return reply.(T)
}

func readJson(reply proto.Message) any {
	return reply.(interface{ GetValue() *structpb.Value }).GetValue().AsInterface()
}

func readString(reply proto.Message) string {
	text, _ := readJson(reply).(string)
	return text
}

func readOptionalString(reply proto.Message) *string {
	if text, present := readJson(reply).(string); present {
		return &text
	}
	return nil
}

func readInteger(reply proto.Message) int {
	number, _ := readJson(reply).(float64)
	return int(number)
}

// insistOnPng keeps the daemon from fitting a large picture into gRPC's default limit as a JPEG.
func insistOnPng(request proto.Message) {
	if shot, isShot := request.(*pb.ScreenshotRequest); isShot && shot != nil && shot.Format == "" {
		shot.Format = "png"
	}
	if batch, isBatch := request.(*pb.BatchRequest); isBatch {
		for _, step := range batch.Steps {
			insistOnPng(step.GetScreenshot())
		}
	}
}
