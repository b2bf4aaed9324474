// Reads a binary COPY whose fields are whole numbers, or many of them one after another.
#include "engine/movers/postgres/numbers.h"

#include "engine/movers/postgres/intake.h"

enum {
    COUNT_BYTES = 2, // of a row's fields. The trailer has no more
    LENGTH_BYTES = 4,
};

bool number_copy_next(NumberCopy *copy, Bytes *row)
{
    for (;;) {
        g_clear_pointer(&copy->message, PQfreemem);
        const int start = (copy->has_begun ? 0 : (int)sizeof BINARY_HEADER) + COUNT_BYTES;
        const int length = PQgetCopyData(copy->session->connection, &copy->message, false);
        copy->has_begun = true;
        if (length < 0)
            return false;
        if (length > start) {
            *row = (Bytes){(uint8_t *)copy->message + start, (uint8_t *)copy->message + length};
            return true;
        }
    }
}

Bytes bytes_take_field(Bytes *row)
{
    int64_t length = 0;
    bytes_take_number(row, LENGTH_BYTES, &length);
    const uint8_t *value = row->next;
    row->next += CLAMP((int32_t)length, 0, row->end - value);
    return (Bytes){value, row->next};
}
