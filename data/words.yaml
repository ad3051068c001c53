# Words in a goal that raise its complexity score, and that choose the tasks of the plan made
# without a model. Lower case. Words of ASCII letters match whole.
joiners: [and, then, also, 并且, 然后, 以及, 同时, 还要, 和]
topics:
  frontend: [frontend, front-end, front end, ui, css, react, vue, 前端, 界面, 页面]
  backend: [backend, back-end, back end, api, apis, server, database, endpoint, endpoints, 后端, 接口, 数据库, 服务端]
  refactoring: [refactor, refactors, refactored, refactoring, restructure, redesign, architecture, migrate, migration, 重构, 架构, 迁移]
  tests: [test, tests, testing, coverage, 测试]
  docs: [doc, docs, document, documentation, readme, manual, 文档, 说明书]
  review: [review, reviews, audit, 审查, 评审, 审核]
  project: [whole project, entire project, whole codebase, entire codebase, whole repository, entire repository, whole repo, entire repo, project-wide, 整个项目, 全项目, 整个仓库]
  phases: [phase, phases, stage, stages, milestone, milestones, 阶段, 分步]
roles:
  researcher:
    title: Research the goal
    prompt: Find the code and facts that the goal depends on. Report what exists today, with paths and lines.
  architect:
    topics: [refactoring, project, phases]
    title: Propose a design
    prompt: Propose the structure and the order of changes that reach the goal, with their risks.
  backend:
    topics: [backend]
    title: Work out the back-end changes
    prompt: Work out which back-end changes the goal needs, file by file.
  frontend:
    topics: [frontend]
    title: Work out the front-end changes
    prompt: Work out which front-end changes the goal needs, file by file.
  tester:
    topics: [tests]
    title: Assess the tests
    prompt: Find which tests cover the goal and which cases are missing.
  documentation:
    topics: [docs]
    title: Assess the documentation
    prompt: Find which documents the goal makes wrong or incomplete, and say what they should say.
  reviewer:
    title: Review the results
    prompt: Check the other tasks' work against the goal and the code. Look for faults, gaps and claims without evidence.
