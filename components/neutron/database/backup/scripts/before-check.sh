already_loaded() {
    fail "this request has been carried out before; to restore again, end the annotation with a new #suffix"
}
