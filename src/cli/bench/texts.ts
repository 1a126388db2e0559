/** What the workloads are made of. Long texts are drawn from these lines. */
export interface Texts {
  english: string[]
  chinese: string[]
  /** An answer full of `<`, `[` and `{`, any of which could open a marker. */
  markup: string[]
  /** A source file, with the quotes, backslashes and line ends that an argument must escape. */
  source: string[]
  /** Short phrases, for small arguments. */
  phrases: string[]
  /** A turn of about 20 tokens, markup included. */
  short: { reasoning: string; content: string }
}

const lines = (text: string) => text.trim().split('\n')

const tuning: Texts = {
  english: lines(`
Okay, the user wants to know why the nightly job takes four hours when it used to take twenty minutes.
Let me look at what changed. The table grew from 2 million rows to about 31 million, which is a factor of 15.
If the cost were linear, that alone would explain it. But wait, they said that it slowed down overnight.
So a plan change is more likely: the planner may have dropped the index on customer_id for a sequential scan.
I should check the statistics first, because stale statistics are the cheapest thing to rule out.
Hmm, there's another possibility. The job holds a lock, and the new "export" task could be waiting on it.
That doesn't fit, though, since the CPU graph is flat at 100% for the whole run.
Suppose each lookup costs 0.4 ms. Then 31,000,000 × 0.4 ms ≈ 3.4 hours, which is close to what they see.
In other words, the query probably runs once per row (the classic N+1 pattern) instead of once per batch.
Actually, let me reconsider. I haven't seen the code, so I shouldn't claim more than the numbers support.
The best answer lists the two likely causes, says how to tell them apart, and gives one command for each.
I'll keep it short, and ask for the output of EXPLAIN ANALYZE if neither of them turns out to be right.`),
  chinese: lines(`
好的，用户想知道从杭州到成都怎么走最省时间。我先比较一下高铁和飞机。🚄
高铁全程大约十二个小时，二等座七百多元；飞机只要三个小时，但是还要算上去机场的时间。
等等，用户说过要带两个孩子和一位老人，所以换乘越少越好。👵👧👦
如果早上八点出发，中午之前就能到酒店，下午还可以去看熊猫🐼。
不过七月是雷雨季节，航班经常延误，这一点必须提醒他们。⛈️
我再算一下预算：四个人往返，机票大约 6400 元，火车票大约 5200 元。
差价不算大，那么舒适程度应该是主要的考虑因素。🤔
最后给出两个方案，并说明各自的优点和缺点，让用户自己决定。✅`),
  markup: lines(`
<section class="card"><h2>Orders</h2><p>Showing <b>12</b> of <b>340</b></p></section>
<table><thead><tr><th>Item</th><th>Total</th></tr></thead><tbody></tbody></table>
  <li><a href="/tools/call?id=7" title="Open">Details</a></li>
  <input type="text" name="query" placeholder="Search"><button type="submit">Go</button>
for (let i = 0; i < rows.length && i << 1 < limit; i++) totals[i] = rows[i].price
template <typename T> std::vector<std::pair<T, int>> tally(const std::list<T>& items);
const cache: Map<string, Array<Promise<Response>>> = new Map()
if (a < b || b <= c) return <Row key={row.id} cells={[a, b, c]} />
<!-- The footer is shared by every page. --><footer><small>Terms</small></footer>
std::cout << "total: " << sum << std::endl;`),
  source: lines(String.raw`
import { readFile } from "node:fs/promises";
/** Reads the ledger and returns each account's balance. */
export async function balances(path, { strict = false } = {}) {
  const rows = (await readFile(path, "utf8")).split("\n").filter(Boolean);
  const totals = new Map();
  for (let index = 0; index < rows.length; index++) {
    const [account, amount] = rows[index].split(/\s*,\s*/);
    if (strict && !/^-?\d+(\.\d{2})?$/.test(amount)) {
      throw new Error("Line " + (index + 1) + ": expected an amount");
    }
    totals.set(account, (totals.get(account) ?? 0) + Number(amount));
  }
  // An account that nets to zero is left out of the report.
  return [...totals].filter(([, total]) => total !== 0);
const row = (name, total) => '<tr><td>' + name + '</td><td>' + total + '</td></tr>';
}`),
  phrases: ['Lisbon', 'refund policy', 'src/ledger.js', 'blue wool scarf', 'desk lamp', 'spare key', 'train ticket'],
  short: { reasoning: 'Twelve times twelve is 144.', content: 'It is 144.' },
}

const heldOut: Texts = {
  english: lines(`
We need to find how many ways there are to seat seven guests at a round table if two of them refuse to be neighbours.
First count every arrangement. Rotations are the same, so fix one guest and arrange the rest: 6! = 720.
Now count the bad ones. Treat the pair as a single block, which leaves six things round the table.
That gives 5! = 120, and the block can face either way, so there are 240 bad arrangements.
Wait, do reflections count as different? The problem doesn't say, and the usual convention is that they do.
Let's verify with a smaller case. With n = 4 the formula gives 6 − 4 = 2, and listing them by hand agrees.
Alternatively, seat the first guest, then give the second one of the 4 chairs that aren't adjacent → 4 · 120.
Both methods give 480, which is reassuring. Still, I want to be careful about the phrase "at most one" in part (b).
For that part we need k < n/2; otherwise the pigeonhole principle forces two of them together.
Maybe inclusion-exclusion is overkill here. A direct argument would be easier for a student to follow.
The reader seems to be preparing for an exam, so showing the check is probably as useful as the result.
Good. I will present the complement first, mention the second method briefly, and state the convention.`),
  chinese: lines(`
嗯，这个问题是关于面包为什么发不起来的。先想想有哪些常见的原因。🍞
酵母可能已经过期，也可能是水温太高，超过五十度就会把它烫死。🌡️
用户提到厨房里只有十六度，那么发酵时间至少需要延长一倍。
另外，配方里的糖占面粉的 18%，普通酵母在这种环境下活性很差。
让我再确认一下：五百克面粉配三克酵母，比例确实偏低了一点。🧐
可以建议先做一个小测试，把酵母放进温水里，十分钟后看有没有泡沫。
还有一种可能是揉面不够，面筋没有形成，所以留不住气体。💪🏽
回答的时候按照可能性从高到低排列，语气要轻松，最后鼓励一下。🎉😊`),
  markup: lines(`
<nav aria-label="Main"><ul><li><a href="#top">Top</a></li><li><a href="#faq">FAQ</a></li></ul></nav>
<svg viewBox="0 0 24 24"><title>Timer</title><path d="M4 12h16"/><text x="2">9</text></svg>
    <label for="mail">Address</label><textarea id="mail" rows="3"></textarea>
<dependency><groupId>org.example</groupId><version>2.4.1</version></dependency>
while (low < high && heap[low] <= pivot) { mask |= 1 << low; low += 1; }
fn merge<K: Ord, V>(maps: Vec<BTreeMap<K, Vec<V>>>) -> Option<Box<dyn Iterator<Item = V>>> {
List<Map<String, Set<Integer>>> groups = new ArrayList<>();
  {open ? <Dialog title={t("save")} actions={[ok, cancel]}></Dialog> : <></>}
<details><summary>More</summary><pre><code>x &lt; y</code></pre></details>
cat <<EOF | sort < names.txt`),
  source: lines(String.raw`
from collections import defaultdict
PATTERN = re.compile(r"^(?P<host>\S+) \[(?P<time>[^\]]+)\] (?P<status>\d{3})")
class Report:
    """Counts the requests of each host, hour by hour."""
    def __init__(self, limit: int = 100) -> None:
        self.counts = defaultdict(lambda: {"ok": 0, "failed": 0})
    def add(self, line: str) -> bool:
        match = PATTERN.match(line.rstrip("\r\n"))
        if match is None or len(self.counts) >= self.limit:
            return False
        # Redirects are counted with the successes.
        kind = "ok" if int(match["status"]) < 400 else "failed"
        self.counts[match["host"]][kind] += 1
        print(f"{host:<20}\t{count['ok']:>6}", file=sys.stderr)
        return "\n".join(f"<li>{escape(host)}</li>" for host in sorted(self.counts))`),
  phrases: ['Nairobi', 'opening hours', 'logs/report.py', 'green tea pot', 'garden hose', 'bus pass', 'paper kite'],
  short: { reasoning: 'They ask for the capital of Peru.', content: 'The capital is Lima.' },
}

/** Tune on the first set and report the second, so that no figure comes from fitting the code to its input. */
export const textSets = { tuning, 'held-out': heldOut }
