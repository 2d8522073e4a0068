"""Reads buf's request on stdin and answers with the files on stdout."""

import sys

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from . import go, python, reference, typescript
from .model import read_api

api = read_api(CodeGeneratorRequest.FromString(sys.stdin.buffer.read()).proto_file)
response = CodeGeneratorResponse(supported_features=CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL)
for write in (python.files, go.files, typescript.files, reference.files):
    for name, content in write(api).items():
        response.file.add(name=name, content=content)
sys.stdout.buffer.write(response.SerializeToString())
