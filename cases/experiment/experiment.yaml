# clinic experiment cases/experiment/experiment.yaml
tasks: tasks.yaml
agent:
  model: your-model
  base_url: http://localhost:8080/v1
structures: [single, pipeline, supervisor]
repeats: 3
seed: 1
