"""A script for `Scripted`: every reply is as long as its schema allows, and asks for every follow-up."""

from itertools import count

QUESTIONS = (
    "毛利率和净利率的变化来自成本还是定价",
    "经营现金流与应收回款是否匹配",
    "存货周转和库存水平是否异常",
    "负债和杠杆是否影响偿债",
    "股价走势和成交量能说明什么",
    "收入增速放缓是否来自需求",
    "扣非利润与一次性收益各占多少",
    "总资产规模和净资产回报怎样变化",
)
DESKS = ("accounting", "credit", "quant", "risk", "equity", "industry", "macro", "policy")
# Nothing can verify its figure, which therefore gets the longest mark that needs no correction.
SENTENCE = "据渠道反馈经销商动销率约为37%，仍需继续观察。"


class Talkative:
    def __init__(self):
        self._texts = count()
        self._questions = count()

    def __call__(self, request):
        return self._fill(request.schema)

    def _fill(self, schema, index=0):
        if "enum" in schema:
            return schema["enum"][index % len(schema["enum"])]
        if "desk" in schema.get("properties", {}):
            turn = next(self._questions) % len(QUESTIONS)
            most = schema["properties"]["question"]["maxLength"]
            return {"desk": DESKS[turn], "question": ((QUESTIONS[turn] + "？") * most)[: most - 1] + "？"}
        if schema["type"] == "object":
            return {name: self._fill(part, index) for name, part in schema["properties"].items()}
        if schema["type"] == "array":
            return [self._fill(schema["items"], index + n) for n in range(schema["maxItems"])]
        # Each text starts differently, so that no two prompts share more than real ones would.
        most = schema["maxLength"]
        return (chr(0x5200 + next(self._texts)) + "。" + SENTENCE * most)[: most - 1].rstrip("37%") + "。"
