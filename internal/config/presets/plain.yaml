# Any repository that names the engines' images.
pins: anywhere
files: ["**"]
changelog: off
sweep:
  label: off
  canary: false
  other-labels: []
  results: []
  rebuild-green: true
pull-request:
  style: folded
  title-prefix: ""
  commit: conventional
  languages: [en]
