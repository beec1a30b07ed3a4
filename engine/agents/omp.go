package agents

var _ = add(Agent{
	Type: "omp", Title: "Oh My Pi",
	Programs: `
[alias]
@oh-my-pi/pi-coding-agent omp
[agent]
omp
[worker]
__omp_worker_*
`,
	OneTurn: []string{"-p", "--print"},
})
