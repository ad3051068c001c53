# What the keys, columns and words of other tools mean to `import`. Letter case, spaces and
# punctuation do not count in any of them. src/board/import/mapping.h explains each meaning.
# Where a task has one value for a meaning, the earliest key of the list that has a value gives it.

# These add to the spellings that every command accepts.
statuses:
  todo: [triage, icebox, planned, ready, reopened, selected for development, unstarted, draft,
    deferred, pinned, proposed, "no", "false", offen, zu erledigen, à faire, por hacer, pendiente]
  in_progress: [hooked, in development, code review, testing, in testing, qa, in qa, ongoing,
    working on it, in arbeit, in bearbeitung, en cours, en curso, en progreso]
  blocked: [paused, impeded]
  done: [fixed, shipped, released, "yes", "true", x, cancelled, canceled, duplicate, rejected,
    won't do, won't fix, not planned, abandoned, erledigt, fertig, terminé, hecho, finalizada]
# Such a status or resolution also becomes a tag, since no column says the same.
tagged: [cancelled, canceled, duplicate, rejected, won't do, won't fix, not planned, abandoned,
  deferred, draft, pinned]
# What people put in a column such as Done.
ticks: [✓, ✔, ✔️, ☑, ☑️, ✅, "1", "y"]
# A record with such a status is not a task any more.
deleted: [tombstone, deleted]
priorities:
  P1: [major, hoch, haute, alta]
  P2: [no priority, none, med, mittel, moyenne, media]
  P3: ["4", "5", p4, p5, minor, trivial, backlog, niedrig, basse, baja]
# Kinds that say nothing, and so make no tag.
plain_kinds: [task, subtask]

# A JSON format is recognised by the keys of its first task: it has every key of `all`, one of
# `any` and none of `none`.
formats:
  # The Issue type in internal/types/types.go of beads.
  beads:
    recognise:
      all: [id, title]
      any: [issue_type, created_at, content_hash]
      none: [state, createdAt]
    links:
      dependencies: [blocks, waits-for]
      parent: [parent-child, parent_child]
    keys:
      id: [id]
      title: [title]
      status: [status]
      priority: [priority]
      assignee: [assignee]
      tags: [labels]
      kind: [issue_type]
      notes: [description]
      section: [design, acceptance_criteria, notes, close_reason, external_ref]
      created: [created_at]
      updated: [updated_at]
      finished: [closed_at]
      due: [due_at]
      defer: [defer_until]
      parent: [parent]
      dependencies: [dependencies]
      comments: [comments]
      ignored: [_type, content_hash, source_repo, compaction_level, original_size,
        dependency_count, dependent_count, comment_count]

  # The fields in api/query_builder.go of the GitHub CLI.
  github:
    recognise:
      all: [title]
      any: [number, stateReason, closedAt, body, assignees]
      none: [status, notes, createdBy]
    keys:
      id: [url, number, numberAndTitle]
      title: [title]
      status: [state]
      resolution: [stateReason]
      assignee: [assignees]
      tags: [labels, milestone]
      kind: [issueType]
      notes: [body]
      created: [createdAt]
      updated: [updatedAt]
      finished: [closedAt, closed]
      parent: [parent]
      dependencies: [blockedBy]
      blocks: [blocking]
      comments: [comments]
      ignored: [id]

  # .taskmaster/tasks/tasks.json
  task-master:
    recognise:
      all: [id, title]
      any: [dependencies, subtasks, testStrategy]
      none: [dependsOn, createdBy, state]
    keys:
      id: [id]
      title: [title]
      status: [status]
      priority: [priority]
      assignee: [assignee]
      tags: [tags]
      notes: [description]
      section: [details, testStrategy, acceptanceCriteria]
      created: [createdAt]
      updated: [updatedAt]
      parent: [parent]
      dependencies: [dependencies]
      ignored: [subtasks, parentId, parentTaskId, parentTask, isSubtask, titlesFromTop]

  # The front matter that src/markdown/serializer.ts of Backlog.md writes.
  backlog:
    utc: true
    keys:
      id: [id]
      title: [title]
      status: [status]
      priority: [priority]
      assignee: [assignee]
      tags: [labels, milestone]
      kind: [type]
      notes: [body]
      section: [references, documentation]
      created: [created_date]
      updated: [updated_date]
      finished: [completed_date]
      due: [due_date]
      parent: [parent_task_id]
      dependencies: [dependencies]
      comments: [comments]
      ignored: [ordinal, subtasks]

  # The exports of Jira and Linear, and the headings that people give their own sheets.
  csv:
    separators: ",;"
    keys:
      id: [Issue key, Key, ID, Task ID, Issue id, Number, "No", "#"]
      title: [Title, Summary, Task name, Task, Subject, To do, Item, Name, Titel, Aufgabe,
        Zusammenfassung, Titre, Tâche, Título, Tarea, 标题, 任务]
      status: [Status, State, Section/Column, Statut, Estado, 状态]
      category: [Status Category]
      resolution: [Resolution]
      priority: [Priority, Prio, Priorität, Priorité, Prioridad, 优先级]
      assignee: [Assignee, Assignees, Assigned to, Owner, Responsible, Who, 负责人]
      tags: [Labels, Label, Tags, Tag, Components, Category, Project, Milestone, Project Milestone]
      kind: [Issue Type, Work type, Type]
      notes: [Description, Notes, Note, Details, Body, Beschreibung, Descripción, 描述]
      section: [Acceptance criteria, Custom field (Acceptance Criteria), Environment]
      created: [Created, Created at, Created on, Created date, Date created]
      updated: [Updated, Updated at, Last updated, Modified, Last modified]
      finished: [Completed, Completed at, Completed on, Resolved, Done, Closed, Closed at, Canceled,
        Complete, Finished, Date completed, Completed date]
      due: [Due date, Due, Due on, Due by, Deadline, Fällig, Échéance, 截止日期]
      defer: [Defer, Defer until, Deferred until]
      parent: [Parent, Parent issue, Parent id, Parent key, Parent task, Custom field (Epic Link),
        Epic Link]
      dependencies: [Inward issue link (Blocks), Blocked by, Depends on, Dependencies,
        Blocked By (Dependencies)]
      blocks: [Outward issue link (Blocks), Blocks, Blocking, Blocking (Dependencies)]
      comments: [Comment, Comments]
      ignored: [Parent summary, Project ID, Project Milestone ID, UUID, Assignee Id]

# In a list of JSON tasks that is taken for our own, such a key would be kept but not understood.
foreign_keys: [state, closed, done, completed, checked, is_completed, dependencies, depends_on,
  blocked_by, blockedBy, subtasks]
# The same holds for these in a task with a title.
foreign_details: [description, body, labels, assignees, due_date, dueDate, deadline, parent_id,
  parentId]
# The same holds for these in a task without a title.
foreign_titles: [name, content, summary, subject, text, fields]

# The forms of dates and times, as strptime(3) takes them. Any ISO 8601 time is read as well.
dates:
  year_first: ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"]
  plain: ["%d/%b/%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%b %d %Y", "%a %b %d %Y",
    "%a, %b %d, %Y", "%a, %d %b %Y", "%d.%m.%Y"]
  day_first: ["%d/%m/%Y", "%d-%m-%Y"]
  month_first: ["%m/%d/%Y", "%m-%d-%Y"]
  times: ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"]
  zones: [" GMT%z", " %z"]
