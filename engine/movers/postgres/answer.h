// Reads a binary COPY whose fields are whole numbers, or arrays of them.
#pragma once

#include "engine/movers/postgres/session.h"

typedef struct {
    const uint8_t *next, *end;
} Numbers;

// It starts out with only its session.
typedef struct {
    Session *session;
    char *message;
    bool has_begun;
} Answer;

// Gives the fields of the next row, until the next call. A failure is like the end, and shows when
// the session is awaited.
bool answer_next(Answer *answer, Numbers *row);

// A NULL gives 0 and false, and so does the end.
bool numbers_take(Numbers *numbers, int64_t *number);
// Takes a field as its elements if it is an array, and otherwise as itself alone.
Numbers numbers_take_field(Numbers *row, bool is_array);

static inline bool numbers_remain(const Numbers *numbers)
{
    return numbers->next < numbers->end;
}
