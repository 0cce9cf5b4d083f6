      *> Writes a header, two branches with their accounts, and a trailer, as records of 60 bytes with no line ends.
       identification division.
       program-id. accounts.
       environment division.
       input-output section.
       file-control.
           select out-file assign to "accounts.dat" organization sequential.
       data division.
       file section.
       fd out-file.
       01 out-record pic x(60).
       working-storage section.
       01 header.
          05 filler   pic x(11) value "HDR20260302".
       01 branch.
          05 filler   pic x value "B".
          05 b-number pic s9(5) comp-3.
          05 b-town   pic x(10).
       01 account.
          05 filler   pic x value "A".
          05 a-id     pic 9(4).
          05 a-name   pic x(12).
          05 a-amount pic s9(7)v99 comp-3.
          05 a-fee    pic s9(3)v99.
          05 a-count  pic s9(4) comp.
          05 a-big    pic s9(16)v99 comp.
          05 a-opened pic 9(8) comp-3.
          05 a-lead   pic s9(3) sign leading.
          05 a-apart  pic s9(3) sign trailing separate.
       01 trailer.
          05 filler   pic x(3) value "TRL".
          05 t-count  pic s9(7) comp-3 value 0.
          05 t-amount pic s9(11)v99 comp-3 value 0.
          05 t-fee    pic s9(7)v99 value 0.
       procedure division.
           open output out-file
           write out-record from header
           move 404 to b-number move "Leeds|York" to b-town
           write out-record from branch
           move 1 to a-id move "Bolt, Ltd" to a-name move 10.35 to a-amount move -2.50 to a-fee
           move 10 to a-count move 9999999999999999.99 to a-big move 20260131 to a-opened
           move -120 to a-lead move -7 to a-apart
           perform put-account
           move 2 to a-id move 'Nut "A"' to a-name move -9999999.99 to a-amount move 999.99 to a-fee
           move -9999 to a-count move -0.01 to a-big move 19991231 to a-opened
           move 999 to a-lead move 12 to a-apart
           perform put-account
           move -1 to b-number move "Hull" to b-town
           write out-record from branch
           move 3 to a-id move spaces to a-name move 0 to a-amount a-fee a-lead a-apart
           move 3365 to a-count move -9999999999999999.99 to a-big move 20000229 to a-opened
           perform put-account
           write out-record from trailer
           close out-file
           stop run.
       put-account.
           add 1 to t-count
           add a-amount to t-amount
           add a-fee to t-fee
           write out-record from account.
