# Run by `make -C clients generate`, which installs these plugins.
version: v2
managed:
  enabled: true
  override:
    - file_option: go_package
      value: browserd/pb
plugins:
  - protoc_builtin: python
    protoc_path: [clients/.tools/venv/bin/python, -m, grpc_tools.protoc]
    out: clients/python/src
  - local: clients/.tools/venv/bin/protoc-gen-mypy
    out: clients/python/src
    opt: quiet
  - local: clients/.tools/protoc-gen-go
    out: clients/go
    opt: module=browserd
  - local: clients/generator/node_modules/.bin/protoc-gen-es
    out: clients/typescript/src/gen
    opt: [target=ts, import_extension=js]
  - local: [env, PYTHONPATH=clients, clients/.tools/venv/bin/python, -m, generator]
    out: .
    strategy: all
