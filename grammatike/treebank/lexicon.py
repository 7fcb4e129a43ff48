"""The word lists that the rules consult. Entries are lemmas as lemmas.clean_lemma leaves them: -σσ-, no digits."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Particles

UNATTACHED = words("γε δή τοι περ")
POSTPOSITIVES = UNATTACHED | words("δέ γάρ οὖν μέν τε μέντοι τοίνυν γοῦν ἄν")
# Tagged as particles, but not among the scheme's sentence connectors.
SENTENCE_ADVERBS = words("ὅμως εἶτα ἔπειτα ἔτι οὐκέτι ἤδη νῦν αὖ ἴσως")
PROCLITICS = words("καί ἀλλά καίτοι οὐ μή")
DENIABLE = words("πολύς ὀλίγος μικρός πᾶς μόνος ἥσσων ἐλάσσων πάνυ μάλα μᾶλλον")
SENTENCE_CONNECTORS = words("δέ γάρ οὖν καί ἀλλά μέντοι τοίνυν μέν τε καίτοι γοῦν οὐκοῦν διό")
# With no finite verb, each is adverbial to the word that it introduces.
INTRODUCING = words("ὡς ὥσπερ καίπερ")
ANSWERS = {"μέν": words("δέ ἀλλά μέντοι ἔπειτα εἶτα"), "τε": words("καί τε")}
LONE_CONNECTORS = words("καί δέ ἀλλά ἤ τε οὐδέ μηδέ")
COORDINATORS = LONE_CONNECTORS | words("μέν οὔτε μήτε")
SERIES = re.compile("μέν( δέ)+|(τε|καί)( τε| καί)+|ἤ( ἤ)+|οὔτε( οὔτε)+|μήτε( μήτε)+")
SPLIT_WORDS = {
    ("ου", "τε"): ("οὔ", "οὔτε"),
    ("μη", "τε"): ("μή", "μήτε"),
    ("ου", "δέ"): ("οὐ", "οὐδέ"),
    ("μη", "δέ"): ("μη", "μηδέ"),
    ("ει", "τε"): ("εἴ", "εἴτε"),
}
WITHOUT_PER = {"ὅσπερ": "ὅς", "ὅς": "ὅς", "εἴπερ": "εἰ", "εἰ": "εἰ", "ἐάνπερ": "ἐάν", "ἐπείπερ": "ἐπεί"}
# The instructions give these two places, or one that a tree does not show.
UNPLACED_PARTICLES = words("""
    οὔκουν τοιγαροῦν τοιγάρ τοιγάρτοι ἅτε πλήν μά νή ναί διόπερ διότι ὡσεί ὡσπερεί ἤτοι εἴτε πότερον πότερα πότερος ἀτάρ
""")
ADVERBIAL_NEUTERS = re.compile(
    "πρῶτον|(πρό|ὕσ|.*[όώύ]|.*έσ)τερον|.*[όώύ]τατα|.*ιστα|μόνον|πολ[ύὺ]|πλέον|πλεῖον|(ἧ|θᾶ)(σσ|ττ)ον|ταχ[ύὺ]"
)

# Clauses

CONJUNCTIONS = words("""
    εἰ ἐάν ὅτι ὡς ἐπεί ἐπειδή ἐπειδάν ὅτε ὅταν ὁπότε ὁπόταν ἡνίκα ἕως μέχρι πρίν ἵνα ὅπως ὥστε διότι
    ὥσπερ ἐπάν ἔστε οὕνεκα ὁθούνεκα
""")
RELATIVE_PRONOUNS = words("ὅς ὅστις ὅσος")
INTERROGATIVES = words("τίς ὅστις ὁπότερος πῶς ὅπως ποῦ ὅπου ποῖ ὅποι πόθεν ὁπόθεν ὅπη πότε ὁπόσος πόσος")
RELATIVE_ADVERBS = words("ὅπου ὅποι ὅπη ὅθεν ὁπόθεν οὗ οὗπερ οἷ ᾗ ᾗπερ ἔνθα ἔνθεν")
RELATIVE_WORDS = RELATIVE_PRONOUNS | RELATIVE_ADVERBS | words("ὅσπερ ὅστε ὅσγε ὁπόσος οἷος ὁποῖος ἡλίκος ὁπότερος ὅπως")
WITH_INFINITIVE = words("ὥστε πρίν")

# Nouns and their modifiers

PERSONS = {"ἐγώ": "1", "σύ": "2"}
DEMONSTRATIVES = words("οὗτος ὅδε ἐκεῖνος")
# Attributive on either side of the article.
QUANTIFIERS = words("πᾶς ἅπας σύμπας ὅλος ἕκαστος ἑκάτερος ἀμφότερος αὐτός")
DETERMINERS = QUANTIFIERS | DEMONSTRATIVES | words("τις τίς οὐδείς μηδείς ἄλλος ἕτερος πολύς τοιοῦτος τοσοῦτος εἷς")
NEVER_ADJECTIVES = words("ἐγώ σύ σφεῖς ἕ ἐμαυτοῦ σαυτοῦ σεαυτοῦ ἑαυτοῦ ἀλλήλων ὅς")
PREDICATIVE_ADJECTIVES = words("μόνος ἑκών ἄκων ἄσμενος ὑπόσπονδος")
MEASURES = words("ἡμέρα νύξ μήν ἔτος ἐνιαυτός χρόνος χειμών θέρος στάδιον στάδιος πλέθρον τρόπος")
PREPOSITIONS = {
    "genitive": words("""
        ἀντί ἀπό ἐκ πρό ἄνευ ἕνεκα μέχρι ἔξω ἐντός ἐκτός μεταξύ χωρίς ἐγγύς διά κατά μετά ὑπέρ ἀμφί ἐπί παρά περί
        πρός ὑπό πλήν ἄχρι πέραν εἴσω πλησίον ἐναντίον ἔμπροσθεν ὄπισθεν
    """),
    "dative": words("ἐν σύν ἅμα ἐπί παρά περί πρός ὑπό"),
    "accusative": words("εἰς ἀνά ὡς διά κατά μετά ὑπέρ ἀμφί ἐπί παρά περί πρός ὑπό"),
}

# Verbs, by what they govern

COPULAS = words("εἰμί γίγνομαι φαίνω καθίστημι ὑπάρχω")
# Linking when they are passive.
NAMING = words("καλέω ὀνομάζω νομίζω κρίνω χειροτονέω αἱρέω ἀποδείκνυμι")
SAYING = words("φημί φάσκω νομίζω οἴομαι ἡγέομαι ὑπολαμβάνω ἀκούω πυνθάνομαι ἀγγέλλω μαρτυρέω αἰτιάομαι εἰκάζω")
OBLIGATION = words("δεῖ χρή")
# An accusative with these can only be the subject of the infinitive.
WITH_INFINITIVE_CLAUSE = SAYING | OBLIGATION | words("εἰμί βούλομαι συμβαίνω ἔξεστι ὁμολογέω ὥστε πρίν")
ORDERING = words("κελεύω ἀντικελεύω ἐάω πείθω ἀναπείθω ἀναγκάζω καταναγκάζω κωλύω διακωλύω ἱκετεύω")
COMPLETED_BY_INFINITIVE = (
    OBLIGATION
    | ORDERING
    | words("""
    βούλομαι ἐθέλω ἐπιθυμέω ἀξιόω δύναμαι ἔχω ἐπίσταμαι μέλλω τολμάω πειράω ἐπιχειρέω ζητέω ἄρχω ὀκνέω ἔξεστι προσήκω
    ἐγχωρέω δέομαι παραγγέλλω προστάσσω ἐπιτάσσω παραινέω παρακελεύομαι συμβουλεύω ἐπιτρέπω ἐπιστέλλω ψηφίζω
    παρασκευάζω διανοέομαι προαιρέω ἔθω κινδυνεύω δέω θέλω χρῄζω ἐθίζω προθυμέομαι σπουδάζω ἔοικα
""")
)
PERCEIVING = words("""
    ὁράω εἶδον καθοράω κατεῖδον οἶδα σύνοιδα αἰσθάνομαι ἀκούω πυνθάνομαι γιγνώσκω ἐπίσταμαι μανθάνω καταμανθάνω
""")
COMPLETED_BY_PARTICIPLE = words("τυγχάνω λανθάνω φθάνω διατελέω παύω")
# With these a participle may be supplementary, reported or circumstantial.
AMBIGUOUS_WITH_PARTICIPLE = COMPLETED_BY_PARTICIPLE | words("""
    φαίνω οἴχομαι ἄρχω λήγω ἀνέχω διάγω διαγίγνομαι χαίρω ἥδομαι ἄχθομαι αἰσχύνω ἀγαπάω μεταμέλομαι
""")
FINDING = PERCEIVING | words("εὑρίσκω καταλαμβάνω λαμβάνω περιοράω δείκνυμι ἀποδείκνυμι ἐπιδείκνυμι ἀποφαίνω ἐξελέγχω")
ASKING = PERCEIVING | words("""
    ἐρωτάω ἐπερωτάω ἔρομαι ἀπορέω ἀγνοέω σκοπέω σκέπτομαι ἐξετάζω θεωρέω θεάομαι ἐνθυμέομαι λογίζομαι βουλεύω δείκνυμι
    ἐπιδείκνυμι δηλόω διδάσκω φράζω λέγω εἶπον
""")
REPORTING = ASKING | SAYING | words("ἀποκρίνω ἀπαγγέλλω")
DOUBLE_ACCUSATIVE = words("ἀφαιρέω ἀποστερέω διδάσκω ἐρωτάω αἰτέω εἰσπράσσω ἀναμιμνήσκω ἀδικέω ὠφελέω βλάπτω πείθω")
NO_DIRECT_OBJECT = (
    COPULAS - {"φαίνω", "καθίστημι"}
    | OBLIGATION
    | words("""
    ἔρχομαι εἶμι ἥκω πλέω πορεύω ἀφικνέομαι χράομαι χράω βοηθέω πολεμέω ἔξεστι προσήκω δύναμαι ἁμαρτάνω ἐξαμαρτάνω
""")
)

# Verbs, by voice

# Filed under an active form. Their middle and passive forms are never passive in sense.
DEPONENTS = words("""
    πορεύω διαπορεύω φοβέω πειράω διαλέγω ὀργίζω μιμνήσκω στρατεύω στρατοπεδεύω χαρίζω ἀποκρίνω διανοέω χράω
""")
# Their present and perfect middle, without an agent, is middle in sense.
USUALLY_MIDDLE = words("""
    φαίνω παύω ἀνάγω ἀντανάγω ὁρμίζω ὁρμάω βουλεύω ἀμύνω αἰσχύνω ἅπτω παρατάσσω ἀριστοποιέω δειπνοποιέω προσποιέω
    προαιρέω ψηφίζω πολιτεύω σπένδω
""")
# They have no middle in prose, so their present and perfect middle forms are passive.
USUALLY_PASSIVE = words("""
    ἀδικέω πολιορκέω ἀναγκάζω λέγω ἐρῶ καλέω ὀνομάζω νομίζω ὁμολογέω διαφθείρω φθείρω νικάω κρατέω ἐξαπατάω ὑβρίζω πιέζω
    βλάπτω κωλύω στεφανόω πράσσω προστάσσω τιτρώσκω διαβάλλω μισέω ἐπαινέω ἐλέγχω ἐξελέγχω κατηγορέω ἀναλίσκω θάπτω
""")
# Their passive forms, or all their forms, may be either passive or intransitive in sense.
PASSIVE_OR_INTRANSITIVE = USUALLY_MIDDLE | words("""
    ἁλίσκομαι ἡσσάομαι ἡσσάω ἐλασσόω σῴζω διασῴζω ἀποσῴζω περισώζω πείθω ἀπαλλάσσω διαλλάσσω συναλλάσσω καταλλάσσω
    ἀθροίζω συλλέγω κομίζω ἀνακομίζω διακομίζω τρέπω στρέφω ἀποστρέφω ἀναστρέφω μεταστρέφω ψεύδω σφάλλω ἐκπλήσσω
    καταπλήσσω λυπέω ἀναμιμνήσκω ἐπείγω διαλύω διακρίνω αὐξάνω κατάγω ἐπανάγω περαιόω διασπείρω ἀναφαίνω διαφαίνω
    διαφέρω φέρω τάσσω συντάσσω ἀντιτάσσω παρασκευάζω στερέω μεθύσκω ἐπιρρώννυμι συσπειράομαι συρρέω κινέω ἐγείρω
    κοιμάω εὐφραίνω ἀνιάω πλανάω ἐπαίρω αἴρω ταράσσω βιάζομαι δέω
""")
# Deponents that also have a true passive.
PASSIVE_DEPONENTS = words(
    "ἐργάζομαι κατεργάζομαι κτάομαι αἰτιάομαι ὠνέομαι δέχομαι ἰάομαι μιμέομαι λογίζομαι ψηφίζομαι"
)
