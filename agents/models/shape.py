"""A reply's type, as a self-contained JSON schema for the provider and as a short sketch for the prompt."""

import json
from functools import lru_cache

from pydantic import BaseModel

from agents.models.protocol import Schema


@lru_cache(maxsize=256)
def schema_of(reply: type[BaseModel]) -> Schema:
    schema = reply.model_json_schema()
    return _inline(schema, schema.get("$defs", {}))


def _inline(node: Schema, definitions: Schema) -> Schema:
    if "$ref" in node:
        target = _inline(definitions[node["$ref"].rpartition("/")[2]], definitions)
        # A class's docstring is written for programmers; a field's description, for the model.
        target.pop("description", None)
        return target | {key: node[key] for key in ("description",) if key in node}
    out = {k: v for k, v in node.items() if k not in ("$defs", "title", "default", "discriminator")}
    for key in ("items", "additionalProperties"):
        if isinstance(out.get(key), dict):
            out[key] = _inline(out[key], definitions)
    for key in ("anyOf", "oneOf", "prefixItems"):
        if key in out:
            out[key] = [_inline(part, definitions) for part in out[key]]
    if "properties" in out:
        out.pop("description", None)
        out["properties"] = {name: _inline(part, definitions) for name, part in out["properties"].items()}
        # Under constrained decoding a small model leaves out whatever it may.
        out |= {"required": list(out["properties"]), "additionalProperties": False}
    return out


def alternatives(schema: Schema) -> list[Schema]:
    return schema.get("anyOf") or schema.get("oneOf") or [schema]


def sketch(schema: Schema) -> str:
    """Such as {"stance":"bull"|"bear","risks":[str≤80]≤3}: a fraction of the schema's length."""
    note = f"({schema['description']})" if "description" in schema else ""
    return _outline(schema) + note


def _outline(schema: Schema) -> str:
    if "enum" in schema or "const" in schema:
        return "|".join(json.dumps(v, ensure_ascii=False) for v in schema.get("enum") or [schema["const"]])
    if len(options := alternatives(schema)) > 1:
        return "|".join(map(sketch, options))
    match schema.get("type"):
        case "object" if "properties" in schema:
            return "{" + ",".join(f'"{k}":{sketch(v)}' for k, v in schema["properties"].items()) + "}"
        case "object" if isinstance(values := schema.get("additionalProperties"), dict):
            return f"{{str:{sketch(values)}}}"
        case "array":
            items = ",".join(map(sketch, schema.get("prefixItems") or [schema.get("items", {})]))
            return f"[{items}]{_range(schema.get('minItems') or None, schema.get('maxItems'))}"
        case "string":
            return f"{schema.get('format', 'str')}{_range(None, schema.get('maxLength'))}"
        case kind:
            return f"{kind or 'any'}{_range(schema.get('minimum'), schema.get('maximum'))}"


def _range(low: float | None, high: float | None) -> str:
    return ("" if low is None else f"≥{low}") + ("" if high is None else f"≤{high}")
