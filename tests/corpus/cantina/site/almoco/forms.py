from django import forms

from .models import Aluno, Pedido


class PedidoForm(forms.ModelForm):
    quantidade = forms.IntegerField(min_value=1, max_value=3, initial=1)

    class Meta:
        model = Pedido
        fields = ("aluno", "quantidade", "turno", "observacao")

    def __init__(self, *args, responsavel, **kwargs):
        super().__init__(*args, **kwargs)
        self.fields["aluno"].queryset = responsavel.alunos.all()


class FichaForm(forms.ModelForm):
    class Meta:
        model = Aluno
        fields = ("turma", "alergias", "vegetariano")


class RecargaForm(forms.Form):
    valor = forms.DecimalField(label="Valor em reais", min_value=10, max_value=300, decimal_places=2, localize=True)


class ContatoForm(forms.Form):
    assunto = forms.CharField(max_length=80)
    mensagem = forms.CharField(max_length=1000, widget=forms.Textarea)
