/* The thinking that some servers leave in a model's answer, between tags such as <think>. */
#pragma once

/*
 * The answer without it; the caller frees. Thinking that is never closed runs to the end, and a
 * closing tag alone ends thinking that the prompt had opened. A tag inside JSON, or between
 * quotation marks, is only text.
 */
char *thinking_removed(const char *answer);
