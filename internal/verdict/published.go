package verdict

import (
	"cmp"
	"encoding/json"
	"maps"
)

// displayNames are how InferenceX's results API is asked for a model's prefix.
var displayNames = map[string]string{
	"dsr1": "DeepSeek-R1-0528", "dsv4": "DeepSeek-V4-Pro", "dsv41flash": "DeepSeek-V4.1-Flash",
	"glm5": "GLM-5", "glm5.1": "GLM-5", "glm5.2": "GLM-5.2", "glm5.3": "GLM-5.2", "glm5.3flash": "GLM-5.3-Flash",
	"gptoss": "gpt-oss-120b", "llama70b": "Llama-3.3-70B-Instruct-FP8", "musespark": "Muse-Spark-Open",
	"kimik2.5": "Kimi-K2.5", "kimik2.6": "Kimi-K2.5", "kimik2.7-code": "Kimi-K2.5", "kimik3": "Kimi-K3", "kimik3.1": "Kimi-K3.1-Pro",
	"minimaxm2.5": "MiniMax-M2.5", "minimaxm2.7": "MiniMax-M2.5", "minimaxm3": "MiniMax-M3", "minimaxm31flash": "MiniMax-M3.1-Flash",
	"qwen3.5": "Qwen-3.5-397B-A17B", "qwen3.8next": "Qwen3.8-Flash-Next", "qwen3.827b": "Qwen3.8-27B", "qwen3.827beager": "Qwen3.8-27B-Eager",
}

// sweepSpellings are the names that the API's database has changed.
var sweepSpellings = map[string]string{"gptoss120b": "gptoss", "mori-sglang": "sglang-disagg"}

// DisplayName returns the API's name for a model, or the prefix itself where we know of none.
func DisplayName(prefix string) string { return cmp.Or(displayNames[prefix], prefix) }

// ReadPublished reads an answer of the API. It leaves the agentic rows out,
// which do not name their dataset and so cannot be paired.
func ReadPublished(data []byte) (rows []Row, err error) {
	var answer []fields
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, err
	}
	for _, published := range answer {
		var metrics fields
		if published.figure("isl") == 0 || json.Unmarshal(published["metrics"], &metrics) != nil {
			continue
		}
		f := maps.Clone(published)
		for ours, theirs := range map[string]string{
			"hw": "hardware", "model_prefix": "model", "spec_decoding": "spec_method",
			"tp": "decode_tp", "ep": "decode_ep", "dp_attention": "decode_dp_attention",
		} {
			f[ours] = published[theirs]
		}
		f["tput_per_gpu"], f["median_tpot"] = metrics["tput_per_gpu"], metrics["median_tpot"]
		for _, size := range []string{"pp", "dcp_size", "pcp_size"} {
			for _, role := range []string{"", "prefill_", "decode_"} {
				if value := metrics[role+size]; value != nil {
					f[role+size] = value
				}
			}
			if f[size] == nil {
				f[size] = f["decode_"+size]
			}
		}
		row := f.row()
		row.Model, row.Framework = cmp.Or(sweepSpellings[row.Model], row.Model), cmp.Or(sweepSpellings[row.Framework], row.Framework)
		rows = append(rows, row)
	}
	return rows, nil
}
