/* Changes to the guest's clock that BusyBox cannot make: adjust step|nudge|error|tai|status NUMBER.
 * Its `date -s` reads the clock and then sets it, so the size of the step is not known. */
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        return EXIT_FAILURE;
    }
    int number = atoi(argv[2]);
    struct timex change = {.time.tv_sec = number, .constant = number, .status = number};
    if (strcmp(argv[1], "step") == 0) {
        change.modes = ADJ_SETOFFSET;
    } else if (strcmp(argv[1], "nudge") == 0) {
        /* By less than 1000 ms either way. The fraction must not be negative. */
        change.modes = ADJ_SETOFFSET;
        change.time.tv_sec = number < 0 ? -1 : 0;
        change.time.tv_usec = (number + 1000) % 1000 * 1000;
    } else if (strcmp(argv[1], "error") == 0) {
        change.modes = ADJ_MAXERROR;
        change.maxerror = number * 1000000L;
    } else if (strcmp(argv[1], "tai") == 0) {
        change.modes = ADJ_TAI;
    } else if (strcmp(argv[1], "status") == 0) {
        /* With its maximum error left at the limit, the kernel is unsynchronised again within a second. */
        change.modes = ADJ_STATUS | ADJ_MAXERROR;
    } else {
        return EXIT_FAILURE;
    }
    return adjtimex(&change) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
