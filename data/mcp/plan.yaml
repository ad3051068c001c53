# What models are told of a plan. All other fields of a plan's tasks are understood too.
type: object
description: Your own plan, in place of the planner's. A writer needs writeScopes and acceptance
properties:
  summary: { type: string }
  tasks:
    type: array
    items:
      type: object
      properties:
        id: { type: string }
        title: { type: string }
        prompt: { type: string }
        dependsOn: { type: array, items: { type: string } }
        readOnly: { type: boolean }
        writeScopes: { type: array, items: { type: string } }
        acceptance: { type: array, items: { type: string } }
        verify: { type: array, items: { type: string } }
        network: { type: array, items: { type: string }, description: Hosts or "registries" }
