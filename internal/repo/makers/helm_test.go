package makers

import (
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/imagebump/imagebump/internal/repo/helm"
	"github.com/imagebump/imagebump/internal/repo/kubernetes"
)

func TestHelmAgainstItsEngine(t *testing.T) {
	compare(t, 200, func(c *chooser) (files, string, string) {
		values := func() string {
			return "tag: " + c.one("v1.2.0", "v0.9.0") + "\n" + c.one("", "enabled: true\n", "enabled: false\n", "enabled: 'false'\n", "enabled: null\n") + c.one("", "size: 0\n", "size: 8\n") +
				c.one("", "more: [FLAG, --known=1]\n", "more: []\n") + c.one("", "line: FLAG FLAG\n", "line: '--size={{ .Values.size }}0'\n") + c.one("", "keys: {f-a: 1}\n", "keys: {f-b: x, f-a: 2}\n")
		}
		f := files{
			"Chart.yaml": "name: c", "values.yaml": "known: 1\n" + values(), "other/prod.yaml": "known: 2\n" + values(),
			"templates/_a.tpl": c.one(`{{ define "a" }}FLAG{{ end }}`),
			"templates/pod.yaml": "kind: Pod\nspec:\n  containers:\n  - image: {{ printf \"engine:%s\" .Values.tag | quote }}\n    args:\n    - --f0=0\n" + c.some(6,
				"    {{- if .Values.enabled }}\n    - FLAG\n    {{- else }}\n    - FLAG\n    {{- end }}\n", "    {{- with .Values.size }}\n    - --size={{ . }}\n    {{- end }}\n",
				"    {{- with .Values.more }}{{ toYaml . | nindent 4 }}{{ end }}\n", "    {{- range .Values.more }}\n    - {{ . | quote }}\n    {{- end }}\n",
				"    {{- if has \"--known=1\" (.Values.more | default list) }}\n    - FLAG\n    {{- end }}\n", "    {{- if semverCompare \">=1\" .Values.tag }}\n    - FLAG\n    {{- end }}\n",
				"    {{- if eq .Values.tag \"v0.9.0\" }}\n    - {{ include \"a\" . }}\n    {{- end }}\n", "    {{- range $k, $v := .Values.keys }}\n    - --{{ $k }}={{ $v }}\n    {{- end }}\n",
				"    {{- range splitList \" \" (tpl (.Values.line | default \"FLAG\") .) }}\n    - {{ . }}\n    {{- end }}\n"),
		}
		defaults, err := chartutil.ReadValues([]byte(f["values.yaml"]))
		must(t, err)
		given, err := chartutil.ReadValues([]byte(f["other/prod.yaml"]))
		must(t, err)
		theirs := &chart.Chart{Metadata: &chart.Metadata{Name: "c"}, Values: defaults}
		for _, name := range []string{"templates/_a.tpl", "templates/pod.yaml"} {
			theirs.Templates = append(theirs.Templates, &chart.File{Name: name, Data: []byte(f[name])})
		}
		context, err := chartutil.ToRenderValues(theirs, given, chartutil.ReleaseOptions{}, nil)
		must(t, err)
		rendered, err := engine.Render(theirs, context)
		must(t, err)

		r := f.reader()
		return f, firstContainer(t, []byte(rendered["c/templates/pod.yaml"])), ours(helm.NewReader(kubernetes.NewReader(r)).Releases(read(t, r, "other/prod.yaml"))[0].Runs[0])
	})
}
