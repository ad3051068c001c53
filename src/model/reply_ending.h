/* Judges how an answer ended: whole, cut off, refused or broken. */
#pragma once

#include "model/reply_stream.h"

/* Gives the stream's reply its message and its outcome. Call it when no more bytes will come. */
void reply_finish(struct reply_stream *stream);
