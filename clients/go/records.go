package browserd

import (
	"encoding/json"
	"fmt"

	"browserd/pb"
)

// Records decodes the records of [Session.Extract] as [json.Unmarshal] would, into structs or maps.
func Records[T any](reply *pb.ExtractResponse) ([]T, error) {
	records := make([]T, len(reply.GetRecords()))
	for index, record := range reply.GetRecords() {
		encoded, err := record.MarshalJSON()
		if err == nil {
			err = json.Unmarshal(encoded, &records[index])
		}
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", index+1, err)
		}
	}
	return records, nil
}
