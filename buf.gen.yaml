version: v2
plugins:
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go]
    out: .
    opt: module=github.com/ringward/ringward
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go-grpc]
    out: .
    opt: module=github.com/ringward/ringward
  # Standalone, so that the api package, which every client links, stays free of the gateway.
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-grpc-gateway]
    out: internal/web
    opt: [paths=source_relative, standalone=true, grpc_api_configuration=api/routes.yaml]
    types: [ringward.v1.CoordinatorService]
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-openapiv2]
    out: internal/web/ringward/v1
    strategy: all
    opt: [allow_merge=true, merge_file_name=openapi, grpc_api_configuration=api/routes.yaml, openapi_configuration=api/openapi.yaml]
    types: [ringward.v1.CoordinatorService]
