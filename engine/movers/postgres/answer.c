// Reads a binary COPY whose fields are whole numbers, or arrays of them.
#include "engine/movers/postgres/answer.h"

#include "engine/movers/postgres/intake.h"

enum {
    COUNT_BYTES = 2, // of a row's fields. The trailer has no more
    LENGTH_BYTES = 4,
    ARRAY_HEADER_BYTES = 20, // with one dimension. Its elements then look like fields
};

bool answer_next(Answer *answer, Numbers *row)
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

// Empty for a NULL.
static Numbers take_bytes(Numbers *numbers)
{
    uint32_t length = 0;
    if (numbers->end - numbers->next < LENGTH_BYTES) {
        numbers->next = numbers->end;
        return *numbers;
    }
    memcpy(&length, numbers->next, sizeof length);
    const uint8_t *value = numbers->next + LENGTH_BYTES;
    numbers->next = value + CLAMP((int32_t)GUINT32_FROM_BE(length), 0, numbers->end - value);
    return (Numbers){value, numbers->next};
}

bool numbers_take(Numbers *numbers, int64_t *number)
{
    const Numbers bytes = take_bytes(numbers);
    uint64_t bits = numbers_remain(&bytes) && *bytes.next > INT8_MAX ? UINT64_MAX : 0;
    for (const uint8_t *byte = bytes.next; byte < bytes.end; byte++)
        bits = bits << 8 | *byte;
    *number = (int64_t)bits;
    return numbers_remain(&bytes);
}

Numbers numbers_take_field(Numbers *row, bool is_array)
{
    const uint8_t *start = row->next;
    const Numbers bytes = take_bytes(row);
    return (Numbers){
        is_array ? bytes.next + MIN(bytes.end - bytes.next, ARRAY_HEADER_BYTES) : start, bytes.end};
}
