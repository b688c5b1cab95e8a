"""Flatten JSON documents and JSON schemas to the names that a consumer depends on."""


def list_key_paths(value, path=""):
    """Yield a path such as `.words.cell.row` for each key. Array indexes are omitted."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield f"{path}.{key}"
            yield from list_key_paths(child, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from list_key_paths(item, path)


def list_schema_names(schema, definitions, path=""):
    """Yield a path for each property, and `path=value` for each enum value."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for value in schema.get("enum", [schema["const"]] if "const" in schema else []):
        yield f"{path}={value}"
    for key, child in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from list_schema_names(child, definitions, f"{path}.{key}")
    for child in filter(None, [schema.get("items"), *schema.get("anyOf", [])]):
        yield from list_schema_names(child, definitions, path)
