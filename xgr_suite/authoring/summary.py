"""A bundle in a few lines for each step: what it takes, looks up, decides and hands on."""

from collections.abc import Iterator

from xgr_suite.authoring.outline import Fork, Outline
from xgr_suite.formats.bundles import Bundle
from xgr_suite.results.wording import plural, span
from xgr_suite.secrets import MASK, Masker, secrets_in
from xgr_suite.xdala.rule import Rule, Typed
from xgr_suite.xdala.values import show


def summary_lines(bundle: Bundle) -> Iterator[str]:
    outline = Outline(bundle)
    rules = {bundle.step_rules[step_id]: rule for step_id, rule in outline.rules.items()}.values()
    counts = {
        "step": len(bundle.graph.structure),
        "rule": len(bundle.rules),
        "API call": sum(len(rule.api_calls) for rule in rules),
        "contract read": sum(len(rule.contract_reads) for rule in rules),
    }
    listed = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    yield f"{bundle.id}: {listed}; starts at {outline.entry}"
    if bundle.references:
        yield f"needs {', '.join(sorted(bundle.references))}"
    for step_id, alias in bundle.step_rules.items():
        yield ""
        yield f"{step_id} ({alias})"
        rows = list(_rule_rows(outline.rules[step_id])) if step_id in outline.rules else []
        if step_id not in outline.rules:
            rows.append(("rule", "is malformed or not in the bundle; see xgr-suite validate"))
        for fork in outline.forks:
            if fork.step_id == step_id and (effects := "; ".join(_effects(fork))):
                rows.append(("valid" if fork.valid else "invalid", effects))
        yield from (f"  {label:<9}{text}" for label, text in rows)


def _rule_rows(rule: Rule) -> Iterator[tuple[str, str]]:
    if rule.payload:
        yield "inputs", ", ".join(_input(name, field) for name, field in rule.payload.items())
    for read in rule.contract_reads:
        keys = ", ".join(slot.key for slot in read.save_as.values())
        yield "read", f"{read.function} at {read.to} -> {keys}"
    for call in rule.api_calls:
        url = Masker(secrets_in(call.url_template)).text(call.url_template)
        yield "api", f"{call.method} {url} -> {', '.join(call.extract_map)}"
    for condition in rule.rules:
        kind = "" if condition.type == "validate" else f" ({condition.type})"
        yield "rule", condition.expression + kind


def _input(name: str, field: Typed) -> str:
    default = MASK if any(secrets_in(field.default, name)) else show(field.default)
    return f"{name}: {field.type}" + (f" = {default}" if field.has_default else "")


def _effects(fork: Fork) -> Iterator[str]:
    branch, edges = fork.branch, fork.edges
    if branch.payload:
        yield f"outputs {', '.join(branch.payload)}"
    if (call := branch.execution) and call.to:
        yield f"calls {call.function} at {call.to}" if call.function else f"pays {call.to}"
    yield from (f"wakes {wake_up.step_id}" for wake_up in branch.wake_ups)
    if wait := branch.wait_sec:
        yield f"waits {span(wait) if isinstance(wait, int) else f'{wait} s'}"
    if edges.spawns:
        yield f"spawns {', '.join(edges.spawns)}"
    if join := edges.join:
        nodes = ", ".join(source.node for source in join.sources)
        yield f"joins {join.needed} of {nodes or 'nothing'} at {join.joinid}"
