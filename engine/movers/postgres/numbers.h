// Reads a binary COPY whose fields are whole numbers, or many of them one after another.
#pragma once

#include "engine/movers/postgres/session.h"

typedef struct {
    const uint8_t *next, *end;
} Bytes;

// It starts out with only its session.
typedef struct {
    Session *session;
    char *message;
    bool has_begun;
} NumberCopy;

// Gives the fields of the next row, until the next call. A failure is like the end, and shows when
// the session is awaited.
bool number_copy_next(NumberCopy *copy, Bytes *row);
// Empty for a NULL, and after the last.
Bytes bytes_take_field(Bytes *row);

enum {
    NUMBER_BYTES = 8,
    CTID_BYTES = 6,
};

// False, and 0, unless so many bytes are left.
static inline bool bytes_take_number(Bytes *bytes, size_t width, int64_t *number)
{
    uint64_t bits = 0;
    const bool has_number = (size_t)(bytes->end - bytes->next) >= width;
    if (has_number) {
        memcpy((uint8_t *)&bits + sizeof bits - width, bytes->next, width);
        bytes->next += width;
    }
    *number = (int64_t)GUINT64_FROM_BE(bits);
    return has_number;
}
