package shapes

import (
	"math/rand/v2"
	"strings"
)

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) words(n int) string   { return g.join(n, english, " ") }
func (g generator) chinese(n int) string { return g.join(n, chinese, "") }

func (g generator) join(n int, vocabulary []string, separator string) string {
	words := make([]string, n)
	for i := range words {
		words[i] = g.pick(vocabulary...)
	}
	return strings.Join(words, separator)
}

var english = strings.Fields(`account amber basket bridge cable canvas copper delivery desk engine fabric
	garden glass handle harbour invoice jacket kettle ladder lamp market meadow needle order outdoor packet
	paper quiet river saddle signal steel summer table timber travel update valley window winter yellow
	and for from in large new of on small the to with`)

var chinese = strings.Fields(`城市 交通 规划 居民 生活 质量 提高 发展 经济 文化 历史 建筑 公园 河流 环境 保护
	技术 创新 企业 市场 教育 学校 医院 服务 社区 政府 政策 支持 需要 继续 已经 正在 我们 他们 通过 以及
	的 了 在 和 是 对 更加 重要 明显 逐步 老街 茶馆 码头 灯笼 榕树 糕点`)
