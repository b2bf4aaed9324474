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
} NumberCopy;

// Gives the fields of the next row, until the next call. A failure is like the end, and shows when
// the session is awaited.
bool number_copy_next(NumberCopy *answer, Numbers *row);

// Takes a field as its elements if it is an array, and otherwise as itself alone.
Numbers numbers_take_field(Numbers *row, bool is_array);

static inline bool numbers_remain(const Numbers *numbers)
{
    return numbers->next < numbers->end;
}

// Empty for a NULL, and at the end.
static inline Numbers numbers_take_bytes(Numbers *numbers)
{
    uint32_t length = 0;
    const uint8_t *value = numbers->end;
    if (numbers->end - numbers->next >= (ptrdiff_t)sizeof length) {
        memcpy(&length, numbers->next, sizeof length);
        value = numbers->next + sizeof length;
    }
    numbers->next = value + CLAMP((int32_t)GUINT32_FROM_BE(length), 0, numbers->end - value);
    return (Numbers){value, numbers->next};
}

// A NULL gives 0 and false, and so does the end.
static inline bool numbers_take(Numbers *numbers, int64_t *number)
{
    const Numbers bytes = numbers_take_bytes(numbers);
    uint64_t bits = numbers_remain(&bytes) && *bytes.next > INT8_MAX ? UINT64_MAX : 0;
    for (const uint8_t *byte = bytes.next; byte < bytes.end; byte++)
        bits = bits << 8 | *byte;
    *number = (int64_t)bits;
    return numbers_remain(&bytes);
}
