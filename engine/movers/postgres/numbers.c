// Reads a binary COPY whose fields are whole numbers, or arrays of them.
#include "engine/movers/postgres/numbers.h"

#include "engine/movers/postgres/intake.h"

enum {
    COUNT_BYTES = 2,         // of a row's fields. The trailer has no more
    ARRAY_HEADER_BYTES = 20, // with one dimension. Its elements then look like fields
};

bool number_copy_next(NumberCopy *answer, Numbers *row)
{
    for (;;) {
        g_clear_pointer(&answer->message, PQfreemem);
        const int start = (answer->has_begun ? 0 : (int)sizeof BINARY_HEADER) + COUNT_BYTES;
        const int length = PQgetCopyData(answer->session->connection, &answer->message, false);
        answer->has_begun = true;
        if (length < 0)
            return false;
        if (length > start) {
            *row =
                (Numbers){(uint8_t *)answer->message + start, (uint8_t *)answer->message + length};
            return true;
        }
    }
}

Numbers numbers_take_field(Numbers *row, bool is_array)
{
    const uint8_t *start = row->next;
    const Numbers bytes = numbers_take_bytes(row);
    return (Numbers){
        is_array ? bytes.next + MIN(bytes.end - bytes.next, ARRAY_HEADER_BYTES) : start, bytes.end};
}
