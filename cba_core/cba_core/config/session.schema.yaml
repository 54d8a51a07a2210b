# The session file, as JSON Schema. docs/session-file.md explains each key.
type: object
additionalProperties: false
properties:
  name: {type: string}
  domain: {type: string}
  options: {type: object}
  task: {$ref: "#/$defs/task"}
  robots:
    type: [integer, array]
    minimum: 1
    minItems: 1
    items:
      type: [string, object]
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        body: {$ref: "#/$defs/body"}
        driver: {type: string}
        address: {type: string}
        driver_options: {type: object}
        task: {$ref: "#/$defs/task"}
  body: {$ref: "#/$defs/body"}
  driver: {type: string}
  driver_options: {type: object}
  addresses: {type: array, items: {type: string}}
  policy: {enum: [individual, common]}
  method: {type: string}
  method_options: {type: object}
  autonomy: {$ref: "#/$defs/share"}
  arbitration: {type: string}
  suggestions: {type: boolean}
  teacher: {enum: [web, terminal, scripted, none]}
  phases:
    type: object
    additionalProperties: false
    properties:
      start: {enum: [teleoperation, confident, autonomous]}
      window: {type: integer, minimum: 1, maximum: 100000}
      accuracy: {$ref: "#/$defs/share"}
      at_least: {type: integer, minimum: 0}
      max_new: {type: integer, minimum: 1}
      run_length: {type: integer, minimum: 1}
      autonomous_after: {type: integer, minimum: 1}
  script:
    type: object
    additionalProperties: false
    properties:
      function: {type: string}
      skills: {type: object, additionalProperties: {type: string}}
      person: {type: boolean}
      begins_tests: {type: boolean}
      until: {enum: [ready, success]}
      seconds: {type: number, minimum: 0}
      corrections: {type: boolean}
      spot_checks: {type: boolean}
      wrong: {$ref: "#/$defs/share"}
      missed: {$ref: "#/$defs/share"}
      budget: {type: integer, minimum: 1}
      evaluate: {type: boolean}
      target: {$ref: "#/$defs/share"}
      growth: {type: number, minimum: 1}
      patience: {type: integer, minimum: 1}
  simulated: {type: boolean}
  episode:
    type: object
    additionalProperties: false
    properties:
      success: {type: string, minLength: 1}
      failure: {type: string, minLength: 1}
      seconds: {type: number, exclusiveMinimum: 0}
      put_back: {type: boolean}
      reset: {type: object, minProperties: 1}
      evaluations: {type: integer, minimum: 1, maximum: 100000}
  ready:
    type: object
    additionalProperties: false
    properties:
      success: {type: number, minimum: 0.01, maximum: 0.999}
      of: {enum: [robots, team]}
  stagger: {type: integer, minimum: 0}
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  speed: {type: number, exclusiveMinimum: 0}
  labels: {type: object, additionalProperties: {type: [string, number, boolean]}}
  start_from: {type: string}
  rename: {type: object, additionalProperties: {$ref: "#/$defs/word"}}
  derive: {type: object, additionalProperties: {$ref: "#/$defs/value"}}
  frozen: {type: string}
  when_unsure: {enum: [stop, act]}
  console:
    type: object
    additionalProperties: false
    properties:
      host: {type: string}
      port: {type: integer, minimum: 0, maximum: 65535}
      token: {type: string}
  rviz: {type: boolean}
  use_sim_time: {type: boolean}
  network: {enum: [localhost, subnet]}
  peers: {type: array, items: {type: string}}
$defs:
  word: {type: [string, integer]}
  value: {type: [string, number]}
  share: {type: number, minimum: 0, maximum: 1}
  body: {enum: [sim, emulator, hardware]}
  pairs: {type: array, items: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/$defs/value"}}}
  task:
    type: object
    additionalProperties: false
    properties:
      name: {$ref: "#/$defs/word"}
      keep_going: {type: boolean}
      format: {type: integer}  # A stored task has this key. A session file is always read in today's format.
      actions:
        type: array
        items:
          type: [string, integer, object]
          additionalProperties: false
          required: [name]
          properties:
            name: {$ref: "#/$defs/word"}
            parameters:
              type: array
              items:
                type: object
                additionalProperties: false
                required: [name]
                properties:
                  name: {type: string}
                  low: {type: [number, array], items: {type: number}}
                  high: {type: [number, array], items: {type: number}}
                  categories: {type: array, items: {$ref: "#/$defs/value"}}
                  of: {type: string}
                  point: {enum: [2, 3]}
                  orientation: {enum: [yaw, quaternion]}
                  moves: {type: string}
                  tolerance: {type: number, minimum: 0}
                  unit: {type: string}
                  label: {type: string}
                  wraps: {type: boolean}
      define: {type: object, additionalProperties: {type: string}}
      rules:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [when]
          properties:
            when: {type: string}
            do: {$ref: "#/$defs/word"}
            never: {$ref: "#/$defs/word"}
      keys: {type: object, additionalProperties: {$ref: "#/$defs/word"}}
      goal: {type: string}
      labels: {type: object, additionalProperties: {type: string}}
      coast: {$ref: "#/$defs/word"}
      features:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [name]
          properties:
            name: {$ref: "#/$defs/word"}
            low: {type: number}
            high: {type: number}
            categories: {type: array, items: {$ref: "#/$defs/value"}}
            label: {type: string}
            words: {type: array, items: {type: string}}
            sides: {type: array, items: {type: string}}
            unit: {type: string}
            source: {enum: [private, shared, computed, goal]}
            unseen: {type: number}
            capacity: {type: integer, minimum: 1}
            image: {type: boolean}
            encoder: {type: string}
            type: {type: string}
            each: {$ref: "#/$defs/task/properties/features"}
            most: {type: integer, minimum: 1}
            point: {enum: [2, 3]}
            orientation: {enum: [yaw, quaternion]}
            position: {type: array, items: {$ref: "#/$defs/word"}}
            wraps: {type: boolean}
            tolerance: {type: number, exclusiveMinimum: 0}
            compute:
              type: [object, string]
              additionalProperties: false
              required: [op]
              properties:
                op: {enum: [count, any, full, min, max, teammates, expression, last_action, last_outcome, change, since]}
                of: {$ref: "#/$defs/word"}
                equals: {$ref: "#/$defs/value"}
                default: {type: number}
                above: {type: number}
                below: {type: number}
      symmetries:
        type: array
        items:
          type: object
          additionalProperties: false
          properties:
            features: {$ref: "#/$defs/pairs"}
            negate: {type: array, items: {type: string}}
            values: {type: object, additionalProperties: {$ref: "#/$defs/pairs"}}
            actions: {$ref: "#/$defs/pairs"}
            things: {type: string}
