*> The ledger to EBCDIC and packed decimals: packed TABLE INPUT OUTPUT.
*> TABLE holds the 256 bytes of the code page. INPUT is separated by tabs, as UNSTRING knows no quotes.
IDENTIFICATION DIVISION.
PROGRAM-ID. packed-ledger.
ENVIRONMENT DIVISION.
INPUT-OUTPUT SECTION.
FILE-CONTROL.
    SELECT page-file ASSIGN TO page-name ORGANIZATION SEQUENTIAL.
    SELECT row-file ASSIGN TO row-name ORGANIZATION LINE SEQUENTIAL.
    SELECT entry-file ASSIGN TO entry-name ORGANIZATION SEQUENTIAL.
DATA DIVISION.
FILE SECTION.
FD page-file.
01 page-record PIC X(256).
FD row-file.
01 row-text PIC X(160).
FD entry-file.
01 entry-record.
   05 entry-id       PIC 9(9) COMP-3.
   05 entry-account  PIC 9(12).
   05 entry-payee    PIC X(30).
   05 entry-amount   PIC S9(9)V99 COMP-3.
   05 entry-balance  PIC S9(13)V99 COMP-3.
   05 entry-posted   PIC X(8).
   05 entry-currency PIC X(3).
   05 entry-memo     PIC X(30).
01 entry-bytes.
   05 entry-byte BINARY-CHAR UNSIGNED OCCURS 102.
WORKING-STORAGE SECTION.
01 page-name    PIC X(400).
01 row-name     PIC X(400).
01 entry-name   PIC X(400).
01 ebcdic       PIC X(256).
01 amount-text  PIC X(20).
01 balance-text PIC X(20).
01 posted-text  PIC X(10).
01 place        PIC 9(4) COMP-5.
PROCEDURE DIVISION.
    ACCEPT page-name FROM ARGUMENT-VALUE
    ACCEPT row-name FROM ARGUMENT-VALUE
    ACCEPT entry-name FROM ARGUMENT-VALUE
    OPEN INPUT page-file row-file OUTPUT entry-file
    READ page-file INTO ebcdic END-READ
    PERFORM FOREVER
        READ row-file AT END EXIT PERFORM END-READ
        PERFORM convert-row
        WRITE entry-record
    END-PERFORM
    CLOSE page-file row-file entry-file
    STOP RUN.

*> The packed amounts are stored last, since they must not be translated.
convert-row.
    UNSTRING row-text DELIMITED BY X"09" INTO entry-id entry-account entry-payee amount-text balance-text
        posted-text entry-currency entry-memo
    STRING posted-text(1:4) posted-text(6:2) posted-text(9:2) DELIMITED BY SIZE INTO entry-posted
    PERFORM VARYING place FROM 6 BY 1 UNTIL place > 102
        MOVE ebcdic(entry-byte(place) + 1:1) TO entry-bytes(place:1)
    END-PERFORM
    MOVE FUNCTION NUMVAL(amount-text) TO entry-amount
    MOVE FUNCTION NUMVAL(balance-text) TO entry-balance.
