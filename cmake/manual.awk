# Writes the manual page from what the command says of itself, so that the two cannot differ:
#     awk -v weir=PATH -v version=NUMBER -f manual.awk
# In the help, a line that ends in a colon is a heading, an indented one is a term and its meaning,
# and one that is indented further goes on with that meaning.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    return "\\&" text
}

function convert(line) {
    if (line == "") {
        print ".PP"
    } else if (line ~ /^[^ ].*:$/) {
        print ".SH " roff(toupper(substr(line, 1, length(line) - 1)))
    } else if (line ~ /^  [^ ]/) {
        line = substr(line, 3)
        gap = match(line, /  +/) ? RSTART : length(line) + 1
        print ".TP\n\\fB" roff(substr(line, 1, gap - 1)) "\\fR"
        if (gap <= length(line)) print roff(substr(line, gap + RLENGTH))
    } else {
        sub(/^ +/, "", line)
        print roff(line)
    }
}

BEGIN {
    help = "'" weir "' help"
    if ((help | getline summary) <= 0) exit 1
    sub(/^weir /, "", summary)
    sub(/\.$/, "", summary)
    print ".TH WEIR 1 \"\" \"weir " version "\"\n.nh\n.ad l\n.SH NAME\nweir \\- " summary
    while ((help | getline line) > 0) convert(line)
    print ".SH SEE ALSO\nThe manual, in \\fIshare/doc/weir\\fR where weir is installed."
    exit close(help) != 0
}
