# What the OpenAPI file says beyond the .proto comments.
openapiOptions:
  file:
    - file: ringward/v1/change.proto
      option:
        info: {title: Ringward, version: v1, license: {name: Apache-2.0}}
