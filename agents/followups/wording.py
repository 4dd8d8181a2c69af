"""The words by which a reply asks, declines, takes back or only illustrates."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Keys, in lower case and without separators.
WHO = _any(
    r"(?:target|to|assigned|assignee)?(?:role|desk|analyst|agent|team|colleague)(?:id|name)?s?",
    r"to|who|for|target|assignee|assign(?:ed)?to|recipient|owner|department|expert",
    r"(?:目标|协作|负责|接收|请求|指派|承接|对接|执行)?(?:角色|分析师|研究员|对象|部门|同事|岗位|团队|小组|人|方|组)",
    r"(?:交|转|发|指派|分配|转交)?给谁?|找谁|专家",
)
WHAT = _any(
    r"questions?|q|task|ask|request|query|prompt|instruction|todo",
    r"(?:具体|研究|协作|请求|核查|待办)?(?:问题|任务|事项|需求)|请求(?:内容)?|任务(?:描述|内容)|问题描述|提问",
)
# These hold a question only in a list of requests.
LOOSE_WHAT = _any(r"content|text|message|description|details?|topic|title|action|内容|描述|主题|说明")
ANSWER = _any(
    r"answer|result|reply|response|done|completed|resolved|cancell?ed|withdrawn|答复|回答|回复|结果|已完成"
)
STATUS = _any(r"status|state|状态|进度")

ASKING = _any(
    r"follow.?ups?|next.?steps?|requests?|hand.?offs?|action.?items?|to.?dos?|\basks\b|delegat|tasks|spawn",
    r"questions for|open questions|colleague|协作|协助|协同|后续(?!关注|风险|展望|催化|看点|观察)|跟进|转交",
    r"待办|请求|下一步|追问|分工|派单|新任务|待核|[请需给].{0,6}同事",
)
EXAMPLE = _any(
    r"示例|样例|范例|例子|举例|(?<![按照依])模板(?!输出|填写)|(?:例如|比如|形如)\W{0,3}$",
    r"^(?!.{0,20}[按照依][^，,]{0,12}格式).{0,40}格式(?:如下|为|是|说明|要求|参考|[:：])",
    r"example|\be\.g\.\W{0,3}$|\bsample\b|template|\b(?:format|schema)(?: is| looks like| would be|:)",
)
CLOSED = _any(
    r"已经?(?:完成|办结|办|解决|处理|答复|回复|关闭|结)|上一?[轮次周期]的?(?:请求|协作|跟进|任务)|历史请求|草稿|初稿",
    r"(?<![a-z])(?<!not )(?<!to be )"
    r"(?:completed|done|finished|resolved|closed|answered|draft|previous)(?![a-z])",
)
WITHDRAWN = _any(
    r"作废|撤回|撤销|(?<!是否)取消",
    r"忽略|收回|不算|写错|发错|(?<![如若])有误|算了|不用了|不必了|不需要了|更正|不要执行",
    r"ignore|disregard|scratch th|withdraw|retract|cancel|never ?mind",
    r"supersede|obsolete|correction|strike th",
)
# Companies withdraw and cancel things too, so a retraction must point at the reply itself.
BACKWARD = _any(
    r"以上|上面|上述|前面|刚才|上一[条个段版块]|前一[条个段版块]|这[条个段]|该请求|此条|请求",
    r"^\W*(?:算了|更正|作废|撤回)(?:\W|$)",
    r"above|\bthat\b|previous|earlier|\brequests?\b|\bblock\b|never ?mind|^\W*correction",
)
FORWARD = _any(r"以下|下面|下列|below|following")
REPLACED = _any(
    r"为准|改为|改成|换成|更正|最终|正式|实际|真正",
    r"instead|final|actual|\breal\b|correct|revised|\buse (?!.{0,20}format)",
)
OF_THE_COMPANY = _any(
    r"公司|公告|股东|订单|法院|不可忽略|不[能容应]忽略|company|market|investors|cannot ignore"
)

PLACEHOLDER = _any(
    r"^[<〈《\[【{].{0,40}[>〉》\]】}]$|^[\W_x]*$|在此|此处|填写.{0,4}问题|^(?:你的|具体的?)?问题(?:内容|描述)?\d?$",
    r"^\w+\|\w+\|",
    r"^(?:your |the )?question(?: text| goes)?(?: here)?\W?$|^(?:string|todo|tbd|角色名?称?|role)$",
)
NOTHING = _any(
    r"^\W*(?:暂?无|没有|none|n/a|null|nothing)(?:新的?|其他)?(?:请求|事项|问题)?(?:[^\w ]|$)",
    r"^\W*(?:本次|这次)?暂?(?:无需|无须|不用|不需|不必|没有需要|no (?:need|action|request|follow|further))",
    r"^\W*(?:nothing (?:further|needed|to|for)|not needed)",
)
DEFERRED = _any(
    r"^\W*(?:如果|若(?!干)|假如|一旦|如有|必要时).{0,60}(?:再|届时|可能?请|[:：]$)",
    r"^\W*(?:if|should|once) .{0,100}(?:\bthen\b|\blater\b|:$)|\bonly if\b",
)
FINISHED = _any(
    # 已核查过担保 is finished; 已披露的担保是否完整 is a question.
    r"^\W*(?:上周|此前)?已经?(?:完成|核|查|确认|复核|评估|答复|回复|提供|给出|看)(?!.?的)|^\W*already|[✅✔☑]",
    r"(?:^|[（(\[【，,—-] ?)(?:已(?:完成|办结|解决|答复|回复|核实|取消|撤回)|作废"
    r"|done|completed|resolved|withdrawn)(?:[）)\]】:：,，]|\W{0,3}$)",
)

ACT_ZH = (
    "看|查|核|算|评估|确认|统计|分析|判断|测|跟进|跟踪|研究|复|补充|提供|给出|给个|给一|梳理|对比|比较|验证|解释|说明"
    "|回测|整理|调研|了解|估|拉|跑|审|盯|帮|协助|解读|拆|把关|摸|量化|过一|研判|检验|评价|做|出一|列|找|确定|介入"
)
ACT_EN = (
    "check|look|review|verify|confirm|assess|evaluate|run|estimate|compare|give|provide|pull|test|model|dig"
    "|examine|investigate|analy[sz]e|quantify|calculate|compute|take a|weigh in|find|tell|explain|size|map"
    "|backtest|stress|reconcile|double|sanity|validate|measure|help|work out|go through|update|screen|trace"
)
POLITE_ZH = "请|麻烦|烦请|劳烦|劳驾|辛苦|拜托|有劳|能否|能不能|可否|可以|帮忙|帮我"
IMPERATIVE = _any(
    rf"^\W*(?:{POLITE_ZH}|{ACT_ZH})(?!值|好|空|多|苏|杂|心|力|算显示|显示|结果|表明|认为)",
    rf"^\W*(?:please|can you|could you|(?:{ACT_EN})\b(?!-(?!check|test)))",
)

# Each is looked for in the words that lead up to a colleague's name.
DECLINED = _any(
    r"不用|无需|无须|不必|不需|没必要|没有必要|(?<![特分个区类级性识差])别(?!的)",
    r"不要|暂不|不再|不想|不打算|不建议|不劳|用不着|毋须|不$|没有?$",
    r"\bno (?:need|reason|point)|\bnot\b|n[’']t\b|\bnever\b|\bwithout\b|unnecessary|\bnothing\b",
)
PAST = _any(
    r"已经?(?:$|[请让向和跟与由经])|曾|上周|上次|上一轮|此前|之前|昨天|本想|本来|原本|原打算|感谢|多谢|根据|正如",
    r"already|last (?:week|time|month)",
    r"yesterday|earlier|previously|was going to|thanks to|according to|as noted",
)
CONDITIONAL = _any(
    r"如果(?!方便|可以|有空)|假如|倘若|若(?!干|方便)|一旦|万一|要是|如(?:有|需|后续|未来|出现)",
    r"必要时|届时|到时|以后|将来|日后|或许|也许|可能|等.{1,20}再",
    r"\bif (?!possible|you can)|^\W*should (?!we|i\b)",
    r"\bonce\b|\bunless\b",
    r"in case|\blater\b|\bmight\b|\bmay\b|some ?day",
)
